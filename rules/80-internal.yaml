# A fault inside the tool or its service.
rules:
  - code: INTERNAL_WRITE_UNCERTAIN
    match:
      - cause: INTERNAL_{ERROR,BAD_RESPONSE}
        traits: {writes: true, idempotent: false}
        unless: {retryable: true}
      - cause: VALIDATION_*  # what failed the check is the tool's answer, not the call
        text: &own_answer 'validation errors? for (?-i:\w*(Response|Output|Result))\n|(output|response) validation error|invalid tools/call result'
        traits: {writes: true, idempotent: false}
    message: The service failed while making this change, and may have made it.
    retryable: false
    action: check_state
    next_actions:
      - First call a different tool, one that lists or gets records, to see whether it took effect.
      - If there is none, say that the outcome is unknown.
    do_not: ["Resend it unchecked, or say that it succeeded."]
    examples:
      - {tool: create_ticket, result: 500 Internal Server Error}
      - {tool: get_ticket, result: 500 Internal Server Error, matches: false}

  - code: INTERNAL_PERSISTENT
    match:
      - {cause: INTERNAL_ERROR, min_attempt: 2}
      - {cause: INTERNAL_ERROR, retryable: false}
    message: The service has a fault that retrying does not clear.
    retryable: false
    action: report
    next_actions: ["Explain the error in your answer, and what could not be done. This result is final."]
    do_not: ["Call it again, guess at the cause, or make up the result."]
    examples:
      - {result: 500 Internal Server Error, attempt: 2}
      - {result: 500 Internal Server Error, matches: false}

  - code: INTERNAL_BAD_RESPONSE
    match:
      - {cause: "VALIDATION_*", text: *own_answer}
      - words:
          - not valid json|json ?decode ?error|expecting value line|unexpected (token|end of) (\w+ ){0,2}json|(invalid|malformed|unexpected) (json )?response|response (\w+ ){1,2}invalid
          - unexpected mimetype|invalid character (\w+ )?looking for beginning|(parse|decode) (the )?(\w+ )?response|output validation error|response validation error|too many redirects|exceeded \d+ redirects
    message: The tool could not read the answer that it got.
    retryable: false
    action: use_another_source
    next_actions: ["If you supplied an address, check it.", "Otherwise use another source, or report the error."]
    do_not: ["Take this to mean that there are no results, or make up the result."]
    examples:
      - result: "JSONDecodeError: Expecting value: line 1 column 1 (char 0)"
      - {result: "Error: invalid JSON in the request body", matches: false}

  - code: INTERNAL_NOT_SET_UP
    match:
      - status: 501
      - words:
          - no module named|module not found|cannot find module|import error|class not found|not (implemented|configured|installed)|unimplemented|(mis|improperly )configured
          - environment variable (\w+ ){0,5}(not set|missing|required)|missing (\w+ )?environment variable|executable does not exist|spawn (\w+ ){1,3}enoent
          - cannot find package|no class def found|shared (object|librar\w+)|(no suitable|not find) driver|executable (file )?not found|load error|unsatisfied link|dll (load failed|not found)|configuration (error|exception)|env(ironment)? var\w* (\w+ ){0,5}not (found|defined)
    message: The tool lacks something that it needs to run.
    retryable: false
    action: report
    next_actions: ["Use another tool if one fits, and report what this one lacks."]
    do_not: ["Retry, or report this step as done."]
    examples:
      - result: "ModuleNotFoundError: No module named 'openpyxl'"
      - {result: "Error: training module 4 has no quiz", matches: false}

  - code: INTERNAL_OUT_OF_RESOURCES
    match:
      - status: 507
      - words: no space left|enospc|enomem|emfile|memory (size|limit) (\w+ ){0,4}(exhausted|exceeded)|heap (space|limit)|bad alloc|disk (is )?full|(disk|storage) quota|out of memory|memory error|cannot allocate|too many open files|oom ?killed|oom command
    message: The tool ran out of memory or storage.
    retryable: false
    action: report
    next_actions: ["Ask for less at once if you can.", Otherwise report what ran out.]
    do_not: ["Delete anything to make room, or report this step as done."]
    examples:
      - result: "OSError: [Errno 28] No space left on device"
      - {result: "Error: no seats left", matches: false}

  - code: INTERNAL_TOOL_BUG
    match:
      - words:
          - has no attribute|cannot read propert(y|ies)|is not (a function|defined|subscriptable|iterable|callable|json serializable)|null (pointer|reference)|object reference not set|nil (pointer|class)
          - index out of (range|bounds)|division by zero|unsupported operand|cannot return null|recursion depth|call stack size|undefined method|unhashable type|can only concatenate|values to unpack|referenced before assignment|not associated with a value|segmentation fault|panicked|exception calling application
          - event loop is closed|changed size during|class cast exception|stack overflow error|circular structure|truth value of|disk image is malformed|(worker|process) crashed
          - call to (undefined|a member function)|invalid cast exception|unable to cast object|threw (an )?exception|undefined (index|offset|variable|array key|local variable)|called (\w+ ){0,3}unwrap|nil map|index (was )?(out ?side|out of bounds)|slice bounds|(divide|divided) by zero|sequence contains no|object disposed|concurrent modification exception|cannot (destructure|set propert\w+)|before initialization|never awaited|assertion failed|invariant|sigsegv|core dumped|(no function|no case) clause|attempt to (index|call) a nil
          - event loop|same thread|outside of (application|request) context|not bound to a session|cannot pickle|how to serialize|concurrent map|indices must be|must be (\w+ ){1,6}not (dict|list|tuple|bytes|float|int|str)$|not none type|operation on closed file|stop iteration|cuda error|invalid hook call|not supported between instances|await expression|input output error|no such method error|no value present|invalid array length|headers after they are sent|sigkill|unreachable code|output schema
      - exception: "{Key,Index,Attribute,Type,Name,UnboundLocal,ZeroDivision,Assertion,Reference,Recursion,Match,FunctionClause,NoMethod}Error"
        unless: {words: fetch failed|failed to fetch|network|invalid|must be|unknown}
      - {exception: "{Key,Index,Attribute,Type}Error", guess: true}
      - {text: '(^|error: |^\{"error": ")''\w+''("\})?$', guess: true}  # all that Python prints of a KeyError
      - cause: "{RATE_LIMIT,PAYMENT,AUTH,CONFLICT,PROVIDER,NOT_FOUND}_*"  # a name in the tool's code is no cause
        text: '(KeyError: |has no attribute |undefined \(reading |NameError: name )''\w+''(\)| is not defined)?\s*$|(local|free) variable ''\w+'' (where|referenced)'
        unless: {text: during handling|direct cause}
    message: The tool's own code crashed.
    retryable: false
    action: report
    next_actions:
      - If detail points at a value that you sent, correct it.
      - Otherwise use a different tool, or explain the error in your answer.
    do_not: ["Send the same call again, or make up the result."]
    examples:
      - result: "Traceback (most recent call last):\n  File \"t.py\", line 3, in run\n    row['sum']\nKeyError: 'sum'"
        data: {detail: "KeyError: 'sum'"}
      - {result: "TypeError: fetch failed", matches: false}

  - code: INTERNAL_ERROR
    match:
      - status: 500
      - words: internal (\w+ )?(error|failure|exception)|(status code|code|13) internal|server error|backend error|unhandled exception|(wrong|problem|error) on our (end|side)|(engineers|team) (has|have) been notified
      - {status: 5xx, guess: true}
      - {words: (unexpected|unknown) (error|exception)|server had an error|something went wrong (while|when|on), unless: {words: '^(\w+ ){0,4}\w+$'}, guess: true}
      - {words: 'unexpected (error|exception)|fatal error|internal|panic|crash(ed)?|uncaught|unhandled|corrupt(ed|ion)?|invocation failed|illegal state exception|invalid operation exception|interner? (server)?fehler|erreur interne|erro(r|re)? interno|\S*(内部错误|系统错误|系统异常|内部エラー|внутренняя ошибка)\S*', guess: true}
      - {error_code: [-32603, internal], guess: true}
    message: The service had an internal error.
    retryable: true
    retry_after_seconds: 2
    action: wait_and_retry
    next_actions: ["Send the same call once more.", "If it fails again, report the error."]
    do_not: ["Guess at the cause, or make up the result."]
    examples:
      - result: {statusCode: 500, message: Oops}
      - {result: "Error: the limit is 500 rows", matches: false}
