# The service behind the tool, or the way to it. A rule with a `cause` takes the place of another; the first one wins.
rules:
  - code: PROVIDER_RETRY_WITH_KEY
    match:
      cause: &cut_off PROVIDER_{TIMEOUT,CONNECTION_LOST}
      arguments: {"*{idempotency,idempotence,client_token,clientToken,client_request_token,clientRequestToken}*": '\S'}
      unless: [{min_attempt: 3}, {retryable: false}]
    message: No answer came, so this may or may not have taken effect.
    reason: The call carried an idempotency key, which makes repeating it safe.
    retryable: true
    retry_with_idempotency_key: true
    action: retry
    next_actions: ["Send exactly the same call again, with the same key."]
    do_not: ["Use a new key, or say that it succeeded or failed before you know."]
    examples:
      - {tool: create_payout, arguments: {idempotencyKey: p-81}, result: Request timed out, data: {received: {idempotencyKey: p-81}}}
      - {tool: create_payout, arguments: {idempotencyKey: ""}, result: Request timed out, matches: false}

  - code: PROVIDER_COMMAND_TIMEOUT
    match: {cause: PROVIDER_TIMEOUT, traits: {command: true}}
    message: The command did not finish in time.
    reason: It may have done part of its work.
    retryable: false
    action: check_state
    next_actions: ["Check what it did, and whether it waits for input.", "Run a smaller part, allow more time, or run it in the background."]
    do_not: ["Run it again unchanged, or say that it finished."]
    examples:
      - {tool: bash, result: Command timed out after 2m 0s}
      - {tool: bash, result: "Exit code 28\ncurl: (28) Operation timed out", matches: false}

  - code: PROVIDER_OUTCOME_UNKNOWN
    match:
      - cause: *cut_off
        traits: {writes: true, idempotent: false}
        unless: [{retryable: true}, {arguments: {method: ^(get|head)$}}]
      - cause: *cut_off
        traits: {idempotent: false}
        arguments: {"{method,http_method,sql,query,statement}": '^\s*((post|patch)$|insert\s+into\s|update\s+\S+\s+set\s|mutation\s*[\w({])'}
        unless: {retryable: true}
    message: No answer came, so this may or may not have taken effect.
    retryable: false
    action: check_state
    next_actions:
      - First call a different tool, one that lists or gets records, to see whether it took effect.
      - If there is none, say that the outcome is unknown.
    do_not: ["Resend it unchecked, which could do it twice.", Say that it succeeded or failed before you know.]
    examples:
      - {tool: sendInvoice, result: "Error: socket hang up", data: {retryable: false}}
      - {tool: http_request, arguments: {method: POST}, result: "504 Gateway Timeout"}
      - {tool: sendInvoice, result: "ConnectTimeout: connection to mail.example.com timed out", matches: false}

  - code: PROVIDER_STILL_FAILING
    match:
      - {cause: *cut_off, min_attempt: 2}
      - {cause: "PROVIDER_{UNREACHABLE,UNAVAILABLE}", min_attempt: 3}
      - {cause: "PROVIDER_{TIMEOUT,CONNECTION_LOST,UNREACHABLE,UNAVAILABLE}", retryable: false}
    message: The service is not answering, and another try is unlikely to help.
    retryable: false
    action: use_another_source
    next_actions:
      - Call a different tool that can get the same information, and say which you used.
      - If there is none, explain in your answer that the service is down.
    do_not: ["Call it again now, or fill the gap with made-up data."]
    examples:
      - {tool: get_tides, result: Request timed out, attempt: 2}
      - {tool: get_tides, result: Request timed out, matches: false}

  - code: PROVIDER_UNKNOWN_HOST
    match:
      words:
        - name or service not known|(could not|failed to|unable to|cannot) resolve (host|x|address)|name (resolution|not resolved)|enotfound|eai again|getaddrinfo
        - no such host|unknown host|nodename nor servname|nxdomain|dns (\w+ )?(error|failed|failure)|could not translate host name|no address associated|(server name or address|host ?name) could not be (resolved|found)
    message: The host name could not be resolved.
    retryable: false
    action: check_address
    next_actions: ["If you supplied the address, check its spelling.", "Otherwise use another source, or report that the host cannot be reached."]
    do_not: ["Guess other hosts, or describe content that you did not get."]
    examples:
      - result: "Error: getaddrinfo ENOTFOUND api.exmple.org"
      - {result: "Error: could not resolve the ticket", matches: false}

  - code: PROVIDER_TLS_FAILED
    match:
      - status: [525, 526]
      - words:
          - certificate (verify|verification) failed|self signed cert\w*|cert(ificate)? (has |is )?(expired|not trusted)|err (cert|ssl)|x509|pkix path
          - ssl ?(error|certificate|handshake|routines)|tls handshake fail\w+|unable to (verify the first|get local issuer) certificate|wrong version number
          - err tls|altnames?|certificate (is )?(not valid|signed by unknown|unknown)|(hostname|host name) (mismatch|does not match)|handshake (failure|failed|exception)|unable to verify leaf|invalid peer certificate|unknown (issuer|ca)|eproto
    message: A secure connection to the service could not be made.
    retryable: false
    action: report
    next_actions: ["Use another source, or report the certificate problem."]
    do_not: ["Turn off certificate checks, or fall back to plain HTTP."]
    examples:
      - result: "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: certificate has expired"
      - {result: "Error: gift certificate not found", matches: false}

  - code: PROVIDER_UNREACHABLE
    match:
      - status: [521, 522, 523]
      - words:
          - connection refused|econnrefused|actively refused|connect (timeout|exception|etimedout)|(^|error |httpx )connect error|(host|network) (is )?unreachable|e(host|net)unreach|no route to host
          - (could not|cannot|unable to|failed to) (connect|establish)|(could not|cannot|unable to) (reach|be reached)|connection attempts failed|not connected|queue pool limit|pool (timeout|exhausted)|too many (connections|clients)
          - communications link failure|no listener|server selection (\w+ )?error|no reachable servers|endpoint connection error|(proxy|tunnel) (connection )?(error|failed)|remaining connection slots|(max|maximum) number of clients|connection pool (\w+ ){0,2}(exhausted|full)|err (internet disconnected|address unreachable)|failed to open (tcp|a) connection|network related|(server|host|service|endpoint|database) (\w+ ){0,2}not reachable
      - words: connection (error|failed|failure)|network (error|request failed)|fetch failed|failed to fetch$|unreachable
        traits: {writes: false}
        guess: true
    message: The service could not be reached.
    reason: The request was not delivered.
    retryable: true
    retry_after_seconds: 5
    action: wait_and_retry
    next_actions: &retry_once ["Wait retry_after_seconds, then send the same call once more.", "If it fails again, use another source or report the outage."]
    do_not: &not_the_arguments ["Change the arguments to fix this, or make up the result."]
    examples:
      - result: "dial tcp 10.0.0.8:5432: connect: connection refused"
      - {result: "Error: the request was refused: bad credentials", matches: false}

  - code: PROVIDER_TIMEOUT
    match:
      - status: [408, 504, 524]
      - words:
          - timed ?out|e(socket)?timedout|deadline (exceeded|expired before)|time ?out (error|exception|exceeded|expired|occurred|of|after|while|awaiting|waiting|\d+ ?ms)|(took|taking) too long
          - (read|request|gateway|socket|statement|query|operation|execution|upstream|connection|navigation|i o|due to) time ?out|did not respond|maximum statement execution time
          - (invocation|function|lambda|headers|body|response|idle|task|job) time ?out|execution expired|time limit exceeded|exceeded (\w+ ){0,3}(time limit|execution time|deadline)|max(imum)? execution time|no response (\w+ ){0,3}(within|after)|not (complete|finish|answer) (with)?in|zeitüberschreitung|tiempo de espera|tempo (limite|esgotado)|délai (\S+ ){0,3}dépassé|\S*(超时|タイムアウト)\S*
      - {words: 'time ?out|abort error|operation was aborted', guess: true}
    message: The service did not answer in time.
    retryable: true
    action: retry
    next_actions: ["Send the call once more, asking for less if you can.", "If it fails again, use another source or report the outage."]
    do_not: ["Take this to mean that there are no results, or make up the result."]
    examples:
      - {tool: get_tides, result: "rpc error: code = DeadlineExceeded desc = context deadline exceeded"}
      - {result: "FileNotFoundError: no such file: 'notes/timeout.txt'", matches: false}

  - code: PROVIDER_CONNECTION_LOST
    match:
      - status: [502, 520]
      - words:
          - upstream connect error|connection (was |unexpectedly )?(reset|aborted|closed|lost|broken|terminated)|econnreset|socket hang up|broken pipe|epipe|(remote|server) disconnected|bad gateway
          - closed (the )?connection|lost connection|terminating connection|server has gone away|incomplete (read|chunked)|empty (reply|response) from|premature close|transport (is )?closed|other side closed
          - connection is closed|browser has been closed|ended prematurely|(^|error )unexpected eof$|^(error )?(httpx )?(read|write|remote protocol) error$
          - (connection|socket|channel) (has been |is |was )?(already |forcibly )?(closed|dropped|interrupted|disconnected)|econnaborted|err empty response|stream (was )?(reset|terminated)|rst stream|goaway|chunked encoding error|no http response|end of file on communication|response ended|target (page )?(closed|crashed)|x eof$|eof detected|connection pool is closed
        unless: {status: [401, 403, 404, 409]}  # an answer did come
      - {words: connection (error|failed|failure)|network (error|request failed)|fetch failed|(socket|transport|protocol|network) (error|exception)|error sending request|disconnected|net err|max retries exceeded, guess: true}
    message: The connection broke before an answer came.
    retryable: true
    retry_after_seconds: 2
    action: wait_and_retry
    next_actions: *retry_once
    do_not: *not_the_arguments
    examples:
      - result: "ConnectionResetError: [Errno 104] Connection reset by peer"
      - {result: "Error: the ticket is closed", matches: false}

  - code: PROVIDER_UNAVAILABLE
    match:
      - status: [503, 529, 530]
      - words:
          - (service|server|backend|upstream|api|model|database|system|temporarily|currently) (is )?(\w+ )?(unavailable|down|busy)|overloaded|(status code|code|14) unavailable
          - (under|for|scheduled) maintenance|no healthy upstream|circuit (breaker )?(\w+ )?(is )?open|no (\w+ )?(brokers?|servers?|nodes?|hosts?|backends?|instances?|workers?) (is |are )?available|(at|over|insufficient|no) (\w+ )?capacity|is (currently loading|loading the|starting up|shutting down)|not currently available
          - (service|server|network) is (offline|down|not responding)|experiencing (\w+ )?(high|heavy)|upstream (request )?(failed|error)$
          - (endpoint|tunnel|host|site|origin|node|cluster|gateway|provider) (\w+ ){0,4}is (offline|down|unhealthy)|cluster ?down|(no|not) (primary|leader)|leader not available|not enough replicas|no (live|available) (upstreams?|servers?|nodes?)|in recovery mode|in maintenance mode|(is|are) (still )?(warming up|restarting|waking up)|model not ready|no shard available|healthy (backend|host|instance)|greylisted|temporary (local problem|(server |system )?(error|failure))|(service|server) (is )?not available|(having|experiencing) (\w+ ){0,2}(issues|problems|difficulties)
          - wartungsarbeiten|en (maintenance|mantenimiento)|em manutenção|non disponibile|\S*(系统繁忙|服务繁忙|服务不可用|维护中|メンテナンス|временно недоступ)\S*
        unless: {status: 500, words: internal server error}
      - {words: unavailable|try again (later|shortly|in a)|temporar(y|ily)|transient|(high|heavy) (demand|load|traffic)|maintenance|outage|offline|upstream|not (currently )?responding|busy|indisponible|no disponible|indisponível|nicht (verfügbar|erreichbar), unless: {words: internal|unexpected|went wrong}, guess: true}
    message: The service is down or overloaded for now.
    retryable: true
    retry_after_seconds: 10
    action: wait_and_retry
    next_actions: *retry_once
    do_not: *not_the_arguments
    examples:
      - result: "<html><title>503 Service Temporarily Unavailable</title></html>"
      - {result: "Error: parcel 503 not found", matches: false}
