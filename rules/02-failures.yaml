# How to tell a failure that no flag marks.
# A counted gap such as .{0,40} multiplies the states that RE2 has to build for every result. Prefer .* here.
signals:
  openings:
    - '[^\w#]{0,4}((api|http|graphql|sql|soap|xml-?rpc|json-?rpc|client|server|network|connection|request|database|db|query|validation|auth\w*|internal|unexpected|unhandled|fatal|tool|runtime|execution|syntax|parse|parser|binder|catalog|curl|\w+ api|input validation) )?(error|exception|fault)( code| \d+| \(\w+( \d+)?\))?\]?\**(:|!| - )'
    - '[^\w\s"{]{0,3} ?(error|fatal|err|panic)\]?([:!]|\.\s|\.?\s*$)|(erreur|fehler|erro|errore|fout|ошибка|错误|エラー) ?[:：]'
    - '(error|exception) (\d+|(\w*[^l]|call|pull|install|cancell?|compil|poll)ing|from|in|while|during|when|occurred|response)\b[^\n]*(: |\d\. )'
    - 'an (\w+ )?(error|exception) (has )?(occurred|was (thrown|raised))([:.]| \(| (while|when|during) [^\n]*:|\s*$)'
    - '(#?<|\()?([\w.$]|::)*(?-i:[A-Za-z]Error|Exception|Timeout|Fault)(\(|: |\[<|\. error | details:| http \d| \d{3}\b| \[| of RPC|\s*$)'
    - '\(?(?-i:([a-z]\w*\.)+(errors?|exceptions?|exc)\.[A-Z]\w+)[:()]'
    - '(?-i:[A-Z]\w+(NotFound|Denied|Exceeded|Violation|Exists|Exist|Unavailable|Failed|Failure|Refused|TimedOut|Expired|Exhausted|Unauthorized|Forbidden|Conflict|Throttled|Limited|Invalid))(\(|: )'
    - '(?-i:[a-z_]\w*(\.\w+)*\.[A-Z]\w*[a-z][A-Z]\w+): '
    - 'traceback \(most recent call last\)|\+ exception group traceback|exception in thread|uncaught '
    - '(<urlopen error )?\[(errno|winerror|ssl)\b|curl: \(\d+\)|(?-i:E[A-Z]{4,12}): |rpc error|mcp error|sqlstate|(?-i:ORA-\d{5})'
    - '(?-i:\d{1,2} [A-Z_]{7,}): '
    - '(http(/[\d.]+)?|http (error|status)|status( code)?|error)[ :]+[45]\d\d\b'
    - '[\[(]?[45]\d\d[\])]?([:,] *| - | +)((?-i:[A-Z_]+)\. \{|b?[''"]?\{|(client|server) error|bad (request|gateway)|unauthori[sz]ed|payment required|forbidden\b[^ ]|forbidden$|not found|method not|conflict($|:| for)|gone$|unprocessable|too many|message=|rate limit|overloaded|invalid |request too|resource (has been )?exhausted|internal server|service (temporarily )?unav|gateway time)'
    - '(client|server) error .[45]\d\d |<response \[[45]\d\d\]>|(get|post|put|patch|delete) "?https?://\S+:? [45]\d\d\b'
    - '\w+ (get|post|put|patch|delete) https?://\S+ [45]\d\d |(unexpected|bad|non-\w+) (response|(http )?status)( code)?:? [45]\d\d\b|(received|got) (an? )?[45]\d\d (http )?(response|status)|(the )?(\w+ )?(server|api) (returned|responded with) (an? )?(http |status (code )?)?[45]\d\d\b'
    - '\d+ validation errors? for |parameter validation failed:'
    - 'https?connectionpool\(|\(.connection aborted|\(\d{4}, ["'']|(dial|read|write) tcp |\w+\.\w+: (timeout \d+ms exceeded|net::err)'
    - '[^\n]*\n(LINE \d+|DETAIL|HINT|RequestId):\s*\S|[^\n]*\n\nfailed validating |\((?-i:[A-Z][a-z]+[A-Z]\w+)\) |(?-i:AADSTS\d+): '
    - '[^\n]*\n\s+at \S+ ?\(\S+:\d+(:\d+)?\)'
    - '(?s).*\n ?(please )?fix (the|your) (errors?|mistakes)( and try again)?\.\s*$'
    - 'unknown tool|no such tool|unsupported call: |tool \S+ (not found|(\w+ )?validation failed)|\S+ is not a valid tool|model tried to call unavailable|tool execution denied'
    - 'the arguments provided to the tool are invalid|the \S+ tool was called with invalid|params(/\S+)? must |file (not found|does not exist)[:.]'
    - '(connect|read|write|getaddrinfo|request to \S+ failed, reason: \w+) (?-i:E[A-Z_]{4,})\b|\d{5,6} \(\w{5}\): '
    - '\([45]\d\d\)\s+reason: |thread \S+ (\(\d+\) )?panicked|([\w.:]+ ){0,3}(?-i:\w+::\w*(Error|Exception|NotFound|Timeout))\b'
    - 'exit code:? *-?[1-9]'
    - '(?-i:\w*Response)[({]status_?(code)?=[45]\d\d\b|[^\n]*\nError ?Code: ?(?-i:[A-Z][a-z]+[A-Z])'
    - '\{:error, |\*\* \((?-i:[A-Z][\w.]+)\) |err\((?-i:[A-Z])|error \d{3,5}\n|msg \d+, level \d+|error \[\w+\]: |an error occurred with your \w+\n|error domain=\w+ code='
    - '\(error\) (?-i:[A-Z]{3,}) |(?-i:(NOAUTH|NOPERM|WRONGPASS|CLUSTERDOWN|MISCONF|E11000|SQLITE_[A-Z_]+|ER_[A-Z_]+)):? |(?-i:(INVALID_ARGUMENT|NOT_FOUND|ALREADY_EXISTS|PERMISSION_DENIED|UNAUTHENTICATED|RESOURCE_EXHAUSTED|FAILED_PRECONDITION|DEADLINE_EXCEEDED|UNAVAILABLE)): '
    # Error pages and XML faults
    - '(?s)(<.*)?<(title|h1)[^>]*>\s*((http )?(error|status) ?)?([45]\d\d\W*)?(bad (request|gateway)|unauthori[sz]ed|authorization required|forbidden|(page |file )?not found|(method )?not allowed|too many requests|(internal )?server error|service (temporarily )?unavailable|gateway time-?out|request(-uri| entity) too l\w+|access denied|just a moment|attention required|robot check|are you a (robot|human)|pardon our interruption|application error|(whitelabel )?error( page)?)\W*(\(?[45]\d\d\)?)?( [|·-] [\w .]*)?</'
    - '(?s)<.*(<title>[^<]*\| 5\d\d: |<h1>error 5\d\d )|(<br ?/?>\s*)?<b>fatal error</b>'
    - '(?s)<.*<title>\s*((http )?(error|status)) [45]\d\d |<html.*<h1>5\d\d ([a-z]+ )*(error|failed|unavailable)</h1>'
    - '(?s)<html.*(>request unsuccessful\. incapsula incident|<p id="cmsg">please enable js)|ack=failure&'
    - '(?s)(<\?xml[^>]*>\s*)?(<(\w+:)?(error|errors|errorresponse)[\s>]|<response>\s*<errors?>|<(\w+:)?envelope.*<(\w+:)?fault[\s>]|<methodresponse>\s*<fault>)'
    - '(a timeout occurred|web server is down|bad gateway|connection timed out)\s+error code'

  # Whole forms, from the first word on. A word such as "failed" somewhere in a sentence is no evidence.
  complaints:
    # The call itself is the subject.
    - '\W{0,4}(sorry\W+|oops\W+)?(i |we )?(failed to|(was |am |were )?unable to|could not|couldn.{1,3}t|cannot|can.{1,3}t) (connect|reach|fetch|retrieve|get|load|parse|decode|locate|authenticate|resolve|execute|call|query|list|search|read|open|download|process)\b[^\n]*(: |://|\b(service|server|api|daemon|host|database|credentials)\b)'
    - '(the |your )?((api|http|graphql|sql|rpc) )?(request|call|query|search|lookup|fetch|connection|authentication|authorization|validation)( to \S+)? (has )?(failed|timed out|was throttled)( with| after|[:.]| \(|\s*$)'
    - 'something went wrong(\.?\s*$|[.,] please|: )|invalid (arguments?|input|param\w*|request|value|json|url)(:| for | [''"`])|missing required '
    # What servers say, and nothing more.
    - '(\d{3} )?(bad (request|gateway|credentials)|unauthori[sz]ed|forbidden|not found|method not allowed|too many requests|internal (server )?error|service (temporarily )?unavailable|gateway time-?out|(endpoint )?request timed out|not authenticated|unauthenticated|not authori[sz]ed|payment required|unprocessable (entity|content)|(payload|request entity) too large|precondition failed|authentication required|requires authentication|(access|permission) denied|quota exceeded)\.?\s*$'
    - '[a-z]+( \S+){0,2} (was )?not found\.?\s*$|404 \w+ not found\.?\s*$|[45]\d\d (quota|rate limit) |(the )?(\w+ ){0,2}(service|server|api) is (temporarily|currently|down for)\b[^\n]*try again'
    - '(api )?rate limit (exceeded|reached)([.:,]| for |\s*$)|too many (requests|attempts)[.:,] |you (are being rate limited|have (exceeded|reached) (a|the|your) |exceeded your )'
    - '(invalid|incorrect|missing) (api[ _]?key|(access|auth\w*) token|token|credentials|key)( provided)?([.:]|\s*$)|authentication credentials were not|you do not have permission to'
    - 'upstream connect error|no healthy upstream|connection (refused|reset by peer|error)\.?\s*$|server disconnected|all connection attempts failed|socket hang up|fetch failed\s*$|context deadline exceeded|timeout of \d+ms exceeded|(get|post|put|patch|delete) "https?://\S+": |response (status )?code (does not indicate|[45]\d\d)'
    - 'our systems have detected unusual traffic|(please )?(verify|confirm) (that )?you are (a )?human|(the |your )?(access|auth\w*|api) (token|key) (has |is )?(expired|been revoked|invalid)[.:]|you (are not|aren.{1,3}t) (authori[sz]ed|allowed) to|you don.{1,3}t have (permission|access) to'
    - '(unauthori[sz]ed|forbidden): (invalid|missing|insufficient|you|access|token|api key)\b|(bad request|too many requests|service unavailable|internal server error|authentication (error|failed)): |not found: (table|dataset|job) |access denied for user ''|password authentication failed for |user:? \S+ is not authori[sz]ed to '
    - '(task|read|connect|query|navigation) timed out( after|\.?\s*$)|timeout (while|waiting) |rate limited[.:,] |quota exceeded for (quota )?metric |invalid (\w+ ){1,2}format[.:] '
    - '(\w+ ){1,2}with (the )?id \S+ (was not found|not found|does not exist)\.?\s*$|\w+ \S*\d\S* does not exist\.?\s*$|no \w+ (found|exists) with (the )?id \S+\s*$|(sorry\W+)?(i |we )?(could not|couldn.{1,3}t) find (an?|the) (\w+ ){1,2}with (the )?(id|reference|number) \S+\s*$'
    - '(the )?(service|server|upstream|backend|endpoint)( \S+)? is (temporarily |currently )?(unavailable|overloaded|offline|too busy)[.,]|(the )?(operation|request|connection|read operation) (has )?timed out|(monthly|daily|api) (\w+ )?(quota|limit) (exceeded|reached|exhausted)|insufficient (credits?|permissions?|scopes?)[.:]'
    - '[45]\d\d (unrecogni[sz]ed \w+:|no such|no matching|syntax error|access denied|permission denied|already exists|the (caller|request|resource|service) )'
    - '(\w+ ){1,2}(request|call|query|search|lookup|fetch) failed(:| with) (http |status (code )?)?[45]\d\d\b|(\w+ ){1,3}is temporarily unavailable\. please try again|access denied( -|:) (you|your|path) '
    - '(invalid|unsupported|unknown|unrecogni[sz]ed) (\w+ ){0,2}\w+:? ["''`]'
    - '\w+ \S*\d\S* (was )?not found in (our|the) (system|database|records)\.?\s*$|(collection|index|table|bucket|queue|topic) \S+ does not exist\.?\s*$|[\w.]+ "\S+" not found\s*$|(could not|couldn.{1,3}t) find (?-i:[A-Z]\w+) with |the (specified|requested) (\w+ ){1,2}(does not exist|was not found|could not be found)'
    # A label that only errors have, then any reason.
    - '(?-i:(IO|I/O|OS|Conversion|Constraint|Type|Value|Permission|Timeout|Transport|Protocol|Configuration|Invalid Input) (Error|Exception)): |i/o error on \w+ request|operation error [\w ]+: |(pq|googleapi|oauth2|x509|net/http|strconv\.\w+): '
    - '\[?(?-i:(INVALID|MISSING)_[A-Z_]+|[A-Z_]+_(ERROR|EXCEEDED|DENIED|NOT_FOUND|REQUIRED|EXISTS)|RATE_?LIMIT)[:\]] '
    # The subject is part of the tool's plumbing, which an answer is seldom about.
    - '(the |your )?(\w+ )?(api key|signature|jwt) (has |is |was )?(expired|invalid|missing|not (valid|set|found|provided|configured))|no (\w+ )?(api key|credentials|access token) (was |were )?(found|provided|set|configured)'
    - '(?-i:[A-Z][A-Z0-9_]*_(KEY|TOKEN|SECRET)) (environment variable )?(is )?(not set|missing|required|not configured)|missing (\w+ )?environment variable'
    - '(the |this )?operation was aborted|timeout awaiting |timed out (after|while|waiting)|network (error|request failed)\s*$|max retries exceeded|unable to verify the first certificate|\S+ is forbidden: user '
    # What validators, databases and runtimes say.
    - '(this field|(?-i:[a-z]+(_[a-z]+|[A-Z][a-z]+)+)) (is (a )?required|must (be|not)|may not be|cannot be)|(the )?(parameter|argument|field) \S+ (is (required|missing|invalid|not)|must )|["''`][^\n]*["''`] is not (a valid|one of|of type|allowed)|extra keys not allowed|required key not provided|data(/\S+)? must '
    - '(?-i:[\w$]+(\.[\w$]+)+) is not (a function|iterable|defined)|no module named |name ''\w+'' is not defined|(float |integer )?division by zero\s*$|maximum (call stack size|recursion depth)|undefined method |unexpected (token \S+.* json|end of json)|object reference not set'
    - '["''`][\w.]+["''`] (must (be|not)|is (a )?required|is not (one of|of type))|(the )?(path|file|directory) \S*[/.]\S* does not exist'
    - 'permission denied for \w+ \S+\s*$|no such (table|column|function): |(relation|column) "\S+" (of relation \S+ )?does not exist|(near \S+ )?syntax error( at|\s*$)|duplicate key value|\w+( \w+)? constraint failed|[^\n]* violates [\w -]+ constraint|database is locked|sql: no rows|canceling statement due|invalid input syntax|wrongtype '
    - '''\w+'' object (has no attribute|is not \w+able)|cannot read properties of|[\w.]+\(\) (got an unexpected|missing \d+ required)|time data \S.* does not match format|invalid literal for|could not convert string|expecting value: line|object of type \w+ is not json|list index out of range|unsupported operand type|''[\w-]+'' codec can|\w+ matching query does not exist'
  refusals:
    - '\W{0,4}(sorry\W+)?(failed to|unable to|could not|couldn.{1,3}t|cannot|can.{1,3}t) \w+'
    - '\W{0,4}(\w+ ){0,2}(failed|declined|rejected)( with\b|:| \()|your card (was declined|has (expired|insufficient))|insufficient (funds|balance)([.:]|\s*$)'
    - '(invalid|illegal|unknown|unsupported|missing|duplicate) \w'
    # A thing, then why it cannot be done to it.
    - '(sorry\W+)?([\w#''"-]+ ){1,3}((cannot|can.{1,3}t|could not|couldn.{1,3}t|can no longer) be \w+|(is|are) no longer (available|valid)|(has|have) already been)|(sorry|unfortunately)\W+(there (is|are) no|we|i) '

  # A tool that quotes others can fail too. These are a client's words for its own call.
  admissions:
    - '^(error: )?(error (while )?\w+ing|failed to (read|fetch|get|retrieve|load)) (\w+ ){0,2}(file|message|e?mail|note|comment|post|text|logs?|memor(y|ies)|doc\w*|image|audio)\b[^\n]*: '
    - 'request failed with status code [45]\d\d\W*$|\b[45]\d\d (client|server) error: |(client|server) error .[45]\d\d [^\n]* for url|error code: [45]\d\d - \{|when calling the \w+ operation|<httperror [45]\d\d |https?connectionpool\(|mcp error -\d|api error\W+(http )?[45]\d\d\b'
    - '^(error: )?(429|5\d\d) (rate limit|too many requests|overloaded|\{)|^error: [45]\d\d [a-z ]{7,21}$|^(?-i:([a-z]\w*\.)+[A-Z]\w+): |^error: access denied - '

  reassurances:
    - instead|skipp(ed|ing)|nothing (to \w+|changed)|retrying|queued|cached|but|so (i|we|it|the)
    - (was|has been) (deleted|removed|revoked|cancell?ed)$

  outcomes:
    - successfully|succeeded|^(done|ok|success|finished|completed|uploaded|saved|recovered)|using (the )?(default|cached)|(falling|fell) back

  continuations:
    - '[^a-z0-9#*]|[\w.\[\]-]+( \S+){0,2}\s*$'
    - '(?-i:[A-Za-z][\w-]*( [\w-]+){0,3}):([^/]|$)'
    - 'for (more|further) info|please |try |visit |check |make sure|did you mean|more details|see |you (can|may|must|need)|the (above exception|server responded|required param)|curl failed|failed validating|on instance'

  command_arguments: [command, cmd, script, code, source_code, shell_command, command_line]

  error_states:
    [error, err, fail, failure, nok, notok, ko, request_denied, invalid_request, over_query_limit,
     over_daily_limit, unknown_error, not_found, unauthorized, forbidden, rate_limited, bad_request, invalid_argument,
     permission_denied, resource_exhausted, unauthenticated, internal_error, server_error, validation_error,
     access_denied, quota_exceeded, not_authorized, throttled, rate_limit, rate_limit_exceeded, too_many_requests, invalid_input, api_error]
  failed_states: [failed, errored, exception, refused, declined, denied, rejected, timeout, timed_out]
  good_states: [ok, success, succeeded, successful, completed, partial, partial_success, none, "null", nil, "false", "0", no_error, n/a]

  issue_shapes:
    - [type, loc, msg]
    - [code, path, message]
    - [expected, code, message]
    - [origin, code, message]
    - [instance_path, keyword, message]
    - [error_code, message]
    - [severity, code, diagnostics]

  keys:
    error:
      [error, errors, err, is_error, error_message, error_messages, error_msg, errmsg, error_description, error_summary,
       error_detail, error_details, error_response, error_reason, error_info, error_string, error_desc, exception_message,
       refusal_description, exception, fault, faultstring, user_errors, validation_errors,
       field_errors, non_field_errors, invalid_params, refusal_reason, failure_message, failure_reason, odata.error, Error Message]
    error_code: [error_code, errcode, errno, error_type, faultcode, failure_code, decline_code, exception_type, refusal_code, error_num, error_number,
                 error_name, error_class, exception_class]
    success: [success, ok, succeeded, successful, is_success]
    status: [status, state, status_code, http_status, http_status_code, http_code, response_code, result_code, cod, stat, outcome]
    code: [code, reason_code, status_detail, sqlstate, ret_code, sub_code, codigo]
    kind: [type, name, category, .tag, tag]
    message:
      [message, messages, msg, error_text, response_text, detail, details, reason, note, information, info, hint, suggestion,
       diagnostics, status_msg, ret_msg, result_msg, result_message, response_message, response_details,
       status_description, mensaje, mensagem,
       status_message, status_text, localized_message, long_message, developer_message, user_message, issue, issues, cause]
    caption: [title, description]
    level: [level, log_level, levelname, logger, severity, warnings]
    field: [field, fields, param, parameter, loc, path, property, pointer, instance_path, argument, field_name]
    exit_code: [exit_code, return_code, exit_status]
    carrier: [data, result, results, content, output, response, body, text, items, rows, records, hits, structured_content, function_response]
    verdict: [valid, is_valid, passed, healthy, up, reachable, compiled, allowed, exists, available, eligible, done]
    finding: [line, line_number, row, word, rule, rule_id]
    record: [id, first_seen, last_seen, count, uuid, sid, number, created, created_at, updated_at, started_at, finished_at, completed_at]
    context:
      [url, method, headers, time, input, value, query, tool, retry_after_seconds, retry_after_ms, limit, needed,
       provided, allowed_values, expected, received, metadata, parameters, extensions, source, policy_name, code_name]
    reference: [documentation_url, doc_url, more_info, request_log_url, debug_id, error_id, fbtrace_id, retry_after]
    noise:
      [jsonrpc, request_id, trace_id, correlation_id, log_id, timestamp, stack, stacktrace, stack_trace, traceback, trace,
       locations, links, kind, api_version, "@type", domain, instance, response_metadata, _meta, result_type, pattern,
       origin, schema_path, ctx]
    retryable: [retryable, retriable, is_retryable, is_retriable, can_retry, should_retry]
    action: [action, recovery_action, suggested_action, next_action]
    constraint: [constraint]
    example: [example]
