# Calls that may have run. Only one that is known to be `repeatable`, or never to have run, is to be sent again.
# A rule with a `cause` takes the place of another, and the first one wins, so these come before the other such rules.
terms:
  done: [captured, charged, created, sent, placed, booked, submitted, posted, processed, committed, applied, refunded]
  turned_away:
    - (overloaded/maintenance/no healthy upstream/no live upstreams/circuit/capacity/greylisted/clusterdown)
    - (currently loading/starting up/warming up/not ready/too busy)
    - no [*] (server*/node*/backend*/instance*/worker*) [is/are] available

rules:
  - code: PROVIDER_RETRY_WITH_KEY
    match:
      cause: PROVIDER_{TIMEOUT,CONNECTION_LOST,UNAVAILABLE}
      arguments:
        "*{idempotency,idempotence,client_token,clientToken,client_request_token,clientRequestToken}*": '\S'
      unless: [{min_attempt: 3}, {retryable: false}, {status: 529}]
    message: This may or may not have taken effect.
    unsettled: false
    retryable: true
    retry_with_idempotency_key: true
    action: retry
    next_actions: ["Send the same call with the same key, which is safe."]
    do_not: [Use a new key.]
    examples:
      - tool: create_payout
        arguments: {idempotencyKey: p-81}
        result: Request timed out
        data: {received: {idempotencyKey: p-81}}
      - {tool: create_payout, arguments: {idempotencyKey: ""}, result: Request timed out, matches: false}

  - code: PROVIDER_COMMAND_TIMEOUT
    match: {cause: PROVIDER_TIMEOUT, traits: {command: true}}
    message: The command did not finish, and may have done part of its work.
    unsettled: true
    retryable: false
    action: check_state
    next_actions: ["Check what it did. Then run less, or allow more time."]
    do_not: [Rerun it unchanged.]
    examples:
      - {tool: bash, result: Command timed out after 2m 0s}
      - {tool: bash, result: "Exit code 28\ncurl: (28) Operation timed out", matches: false}

  - code: PROVIDER_OUTCOME_UNKNOWN
    match:
      - cause: PROVIDER_{TIMEOUT,CONNECTION_LOST}
        traits: {repeatable: false}
        unless:
          - retryable: true
          - text: 'waiting for (locator|getBy|selector)[^\n]*\s*$'  # a browser never found what it was to act on
      - cause: PROVIDER_UNAVAILABLE  # gateways also answer 503 when they give up waiting
        traits: {repeatable: false}
        unless: [{retryable: true}, {status: 529}, {phrases: <turned_away>}, {text: retry.after}]
      - cause: PROVIDER_UNREACHABLE  # a client's own first try got through
        phrases: (read timeout/read timed out/connection reset/socket hang up)
        traits: {repeatable: false}
      - cause: "{PROVIDER_*,CONFLICT_BUSY,RATE_LIMIT_THROTTLED}"  # the service took the call, and then met this trouble
        status: [500, 502, 504, 522]
        traits: {repeatable: false}
        unless: {retryable: true}
    message: This may or may not have taken effect.
    unsettled: true
    retryable: false
    action: check_state
    next_call: if_named
    next_actions: ["Check whether it did, or say that this is unknown."]
    with_tool:
      - {role: check, step: "Call {tool} to see whether it did."}
    do_not: [Resend it unchecked.]
    examples:
      - {tool: sendInvoice, result: "Error: socket hang up", data: {retryable: false}}
      - {tool: http_request, arguments: {method: POST}, result: "504 Gateway Timeout"}
      - {tool: call_tool, arguments: {name: settle}, result: "Error: 503 Service Unavailable"}
      - tool: create_charge
        arguments: {order: A1, amount: 5}
        result: Request timed out
        tools: {list_charges: {required: [order], properties: {order: {}}}}
        data: {suggested_call: {tool: list_charges, arguments: {order: A1}}}
      - {tool: sendInvoice, result: "Error: 503 down for maintenance", matches: false}
      - {tool: sendInvoice, result: "ConnectTimeout: connection to mail.example.com timed out", matches: false}
      - {tool: http_request, arguments: {method: GET}, result: "504 Gateway Timeout", matches: false}

  - code: INTERNAL_WRITE_UNCERTAIN
    match:
      - cause: INTERNAL_{ERROR,BAD_RESPONSE}
        traits: {repeatable: false}
        unless: [{retryable: true}, {violation: malformed}]
      - cause: "{INTERNAL_TOOL_BUG,TOOL_NO_REASON}"  # a tool need not enforce its schema, and may have paid first
        violation: [value, type]
        arguments: {"{*amount*,*cents,*price,total*,*fee,tip,usd,eur}": '\d'}
        traits: {repeatable: false}
        unless: {violation: type, exception: TypeError}
      - cause: "{AUTH,CONFLICT,NOT_FOUND,PAYMENT,PROVIDER,RATE_LIMIT,VALIDATION}_*"  # a later step failed
        phrases:
          - (succeeded/went through/<done>) [successfully] (but/however)
          - after (sending/creating/inserting/writing/processing/uploading) <number>
          - (may/might) [already/still] have (gone through/been <done>)
        traits: {repeatable: false}
        unless: {phrases: "(not/never/already) [be/been] <done> but"}
      - cause: VALIDATION_*  # what failed the check is the tool's answer, not the call
        text:
          - 'validation errors? for (?-i:\w*(Response|Output|Result))\n'
          - (output|response) validation error|invalid tools/call result
        traits: {repeatable: false}
    message: It failed, but may have taken effect.
    unsettled: true
    retryable: false
    action: check_state
    next_call: if_named
    next_actions: ["Check whether it did, or say that this is unknown."]
    with_tool:
      - {role: check, step: "Call {tool} to see whether it did."}
    do_not: [Resend it unchecked.]
    examples:
      - {tool: create_ticket, result: 500 Internal Server Error}
      - {tool: create_charge, result: "Error: the card was charged, but the receipt's address is invalid"}
      - tool: create_charge
        arguments: {amount: 30}
        result: "KeyError: 'receipt'"
        tools: {create_charge: {properties: {amount: {minimum: 50}}}}
      - {tool: get_ticket, result: 500 Internal Server Error, matches: false}
