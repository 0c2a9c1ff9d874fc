# How to tell a failure that no flag marks.
# A counted gap such as .{0,40} multiplies the states that RE2 has to build for every result. Prefer .* here.
signals:
  openings:
    - '\W{0,4}(\w+ ){0,2}(error|exception|fault)( code| \d+| \(\w+\))?\]?\**(:|!| - )'
    - '[^\w\s"{]{0,3} ?(error|failed|failure|fatal|err|panic|traceback)\]?([:!]|\.\s|\.?\s*$)|\[(error|fatal)\] [^\d\[]'
    - '(error|exception) (\d+|(\w*[^l]|call|pull|install|cancell?|compil|poll)ing|from|in|on|at|while|during|when|with|occurred|response)\b[^\n]*[:.]'
    - 'an? (\w+ )?(error|exception|problem) (has )?(occurred|was (thrown|raised))|there was an? (\w+ )?(error|problem)|something went wrong'
    - '[<(]?[\w.$]*(?-i:[A-Za-z]Error|Exception|Timeout|Fault)(\(|: | \d{3}\b| \[| of RPC|\s*$)'
    - '\(?(?-i:([a-z]\w*\.)+(errors?|exceptions?|exc)\.[A-Z]\w+)[:()]'
    - '(?-i:[A-Z]\w+(NotFound|Denied|Exceeded|Violation|Exists|Unavailable|Failed|Failure|Refused))(\(|: )'
    - '(?-i:[a-z_]\w*(\.\w+)*\.[A-Z]\w*[a-z][A-Z]\w+): '
    - 'traceback \(most recent call last\)|\+ exception group traceback|exception in thread|uncaught '
    - '(<urlopen error )?\[(errno|winerror|ssl)\b|curl: \(\d+\)|(?-i:E[A-Z]{4,12}): |rpc error|mcp error|sqlstate|(?-i:ORA-\d{5})'
    - '(?-i:\d{1,2} [A-Z_]{7,}): '
    - '(http(/[\d.]+)?|http (error|status)|status( code)?|error)[ :]+[45]\d\d\b'
    - '[\[(]?[45]\d\d[\])]?([:,] *| - | +)(b?[''"]?\{|(client|server) error|bad (request|gateway)|unauthori[sz]ed|payment required|forbidden\b[^ ]|forbidden$|not found|method not|conflict($|:| for)|gone$|unprocessable|too many|message=|rate limit|overloaded|invalid |request too|resource (has been )?exhausted|internal server|service (temporarily )?unav|gateway time)'
    - '(client|server) error .[45]\d\d |<response \[[45]\d\d\]>|(get|post|put|patch|delete) "?https?://\S+:? [45]\d\d\b'
    - '(failed|unable) to \w+|(could not|couldn.{1,3}t|cannot|can.{1,3}t) (connect|reach|open|read|parse|resolve|load|access|complete|process|fetch|retrieve|create|update|delete|send)\b'
    - '([\w.''"`-]+ ){1,4}failed( with\b|:| \(|\.?\s*$)'
    - '(sorry|oops|unfortunately)\W+(\w+ ){0,4}(could not|couldn.{1,3}t|unable|not able|went wrong|failed|error)'
    - '\d+ validation errors? for |invalid (arguments?|input|param\w*|request|value|json|url)\b|missing required '
    - 'https?connectionpool\(|\(.connection aborted|\(\d{4}, ["'']|(dial|read|write) tcp |\w+\.\w+: (timeout \d+ms exceeded|net::err)'
    - '[^\n]*\n(LINE \d+|DETAIL|HINT):  ?\S'
    - '[^\n]*\n\s+at \S+ ?\(\S+:\d+(:\d+)?\)'
    - '(?s).*\n ?(please )?fix (the|your) (errors?|mistakes)( and try again)?\.\s*$'
    - 'unknown tool|no such tool|unsupported call: |tool \S+ not found|\S+ is not a valid tool|model tried to call unavailable|tool execution denied'
    - 'the arguments provided to the tool are invalid|the \S+ tool was called with invalid|params(/\S+)? must |file (not found|does not exist)[:.]'
    - '[^\n]*\b(?-i:E(CONN[A-Z]+|TIMEDOUT|NOTFOUND|PIPE|ACCES|NOENT))( \S+)?\s*$|\d{5,6} \(\w{5}\): '
    - '\([45]\d\d\)\s+reason: |thread \S+ (\(\d+\) )?panicked|([\w.:]+ ){0,3}(?-i:\w+::\w*(Error|Exception|NotFound|Timeout))\b'
    - 'exit code:? *-?[1-9]'
    # Error pages and XML faults
    - '(?s)<.*<(title|h1)[^>]*>\s*((http )?(error|status) ?)?([45]\d\d\W*)?(bad (request|gateway)|unauthori[sz]ed|authorization required|forbidden|(page |file )?not found|(method )?not allowed|too many requests|(internal )?server error|service (temporarily )?unavailable|gateway time-?out|request(-uri| entity) too l\w+|access denied|just a moment|attention required|robot check|are you a (robot|human)|pardon our interruption|application error|(whitelabel )?error( page)?)\W*(\(?[45]\d\d\)?)?( [|·-] [\w .]*)?</'
    - '(?s)<.*<title>[^<]*\| 5\d\d: '
    - '(?s)(<\?xml[^>]*>\s*)?(<(\w+:)?(error|errors|errorresponse)[\s>]|<response>\s*<errors?>|<(\w+:)?envelope.*<(\w+:)?fault[\s>]|<methodresponse>\s*<fault>)'
    - '(a timeout occurred|web server is down|bad gateway|connection timed out)\s+error code'

  complaint_codes: ["{AUTH,RATE_LIMIT,PROVIDER,INTERNAL,VALIDATION}_*", "NOT_FOUND_{FILE,TABLE,RESOURCE}", TOOL_DISABLED, CONFLICT_BUSY]
  complaints:
    - ^(\w+ ){0,2}unknown \w+|invalid|malformed|bad request|required|must (be|not|have|contain)|unprocessable|unsupported|unrecogni[sz]ed|not valid
    - violates|constraint failed|duplicate (key|entry)|(could not|failed to) (parse|decode|obtain|serialize|resolve)|expecting property
    - exceeded|exhausted|^(\w+ )?time ?out$|unreachable|fetch failed|(network|connection|unknown|unexpected) error|\w+ exception|try again|went wrong
    - (has been|was) (denied|blocked)|^(\w+ )?(cannot|could not|unable to)|(unable to|could not|cannot) (be )?(process|perform|complete)\w*|out of range

  refusal_codes: ["{CONFLICT,PAYMENT}_*", NOT_FOUND_GONE, TOOL_WRONG_MODE]
  refusals:
    - conflict|is locked|not available|unavailable|denied|declined|refused|expired|revoked|insufficient|not enough|incorrect
    - not (allowed|permitted|supported|enabled)|blocked by|exceeds|missing|requires|cannot|could not|unable to|failed|failure

  reassurances:
    - ^(ok|done|success|successful|created|updated|deleted|removed|saved|sent|added|uploaded|downloaded|imported|found|fixed|resolved|completed|marked|set|logged|recorded|wrote|noted|note|warning|yes|reminder|scheduled|skipped|skipping|^\w+ (py|js|ts|go|rs|java|rb|c|h|md) \d+|booked|cancell?ed|closed|renamed|moved|cleared|revoked|declined the|posted|processed|checked|retried|if|when)
    - (has|have) been (created|updated|saved|sent|added|recorded|logged|scheduled|submitted|queued|fixed|resolved)|(marked|flagged|labell?ed|classified) as|(set|updated|changed|raised|increased|lowered) to
    - (no|0|zero|without) (\w+ )?(errors?|failures?|failed|conflicts?|issues|problems|missing|invalid|expired|results|matches|action)|not (required|expired|exceeded)
    - \d+ passed|nothing to \w+|skipping|no (\w+ ){0,2}\w+s (were )?(found|available)|up to date|will be|is (now|valid)|\d+ (\w+ )?(failed|invalid|expired|missing|declined|denied)$

  outcomes:
    - successfully|succeeded|^(done|ok|success|finished|completed|uploaded|saved|recovered)|using (the )?(default|cached)|(falling|fell) back

  continuations:
    - '[^a-z0-9#*]|[\w.\[\]-]+( \S+){0,2}\s*$'
    - '(?-i:[A-Za-z][\w-]*( [\w-]+){0,3}):([^/]|$)'
    - 'for (more|further) info|please |try |visit |check |make sure|did you mean|more details|see |you (can|may|must|need)|the (above exception|server responded)|curl failed|failed validating|on instance'

  command_arguments: [command, cmd, script, code, source_code, shell_command, command_line]

  documents:
    - '^[^:]*(:\\[^:]*)?\.(jsonl?|ndjson|log|html?|xml|txt|out|err|md|snap|golden|http)$'

  error_states:
    [error, err, fail, failure, nok, notok, ko, request_denied, invalid_request, over_query_limit,
     over_daily_limit, unknown_error, not_found, unauthorized, forbidden, rate_limited, bad_request, invalid_argument,
     permission_denied, resource_exhausted, unauthenticated]
  failed_states: [failed, errored, exception, refused, declined, denied, rejected, timeout, timed_out]
  good_states: [ok, success, succeeded, successful, completed, partial, partial_success, none, "null", nil, "false", "0", no_error, n/a]

  issue_shapes:
    - [type, loc, msg]
    - [code, path, message]
    - [expected, code, message]
    - [origin, code, message]
    - [instance_path, keyword, message]
    - [error_code, message]

  keys:
    error:
      [error, errors, err, is_error, error_message, error_messages, error_msg, errmsg, error_description, error_summary,
       error_detail, error_details, error_response, exception, fault, faultstring, user_errors, validation_errors,
       field_errors, invalid_params, refusal_reason, failure_message, failure_reason, odata.error, Error Message]
    error_code: [error_code, errcode, errno, error_type, faultcode, failure_code, decline_code, exception_type]
    success: [success, ok, succeeded, successful, is_success]
    status: [status, state, status_code, http_status, http_status_code, http_code, response_code, result_code, cod, stat, outcome]
    code: [code, type, name, category, reason_code, sqlstate, .tag, tag]
    message:
      [message, messages, msg, error_text, detail, details, reason, note, information, info, hint, suggestion,
       status_message, status_text, localized_message, long_message, developer_message, user_message, issue, issues, cause]
    caption: [title, description]
    level: [level, log_level, levelname, logger, severity, warnings]
    field: [field, fields, param, parameter, loc, path, property, pointer, instance_path, argument, field_name]
    exit_code: [exit_code, return_code, exit_status]
    carrier: [data, result, results, content, output, response, body, text, items, rows, records, hits, structured_content, function_response]
    verdict: [valid, is_valid, passed, healthy, up, reachable, compiled, allowed, exists, available, eligible, done]
    record: [id, first_seen, last_seen, count, uuid, sid, number, created, created_at, updated_at, started_at, finished_at, completed_at]
    context:
      [url, method, headers, input, value, query, tool, retry_after, retry_after_seconds, retry_after_ms, limit, needed,
       provided, allowed_values, expected, received, metadata, parameters, extensions, source]
    noise:
      [jsonrpc, request_id, trace_id, correlation_id, fbtrace_id, log_id, debug_id, error_id, timestamp, stack, stacktrace,
       stack_trace, traceback, trace, locations, documentation_url, doc_url, more_info, request_log_url, links, kind,
       api_version, "@type", domain, instance, response_metadata, _meta, result_type, pattern, origin, schema_path, ctx]
    retryable: [retryable, retriable, is_retryable, is_retriable, can_retry, should_retry]
    action: [action, recovery_action, suggested_action, next_action]
    constraint: [constraint]
    example: [example]
