# The call itself is wrong. Where the error is vague or unknown, the tool's schema says how.
rules:
  - code: VALIDATION_MALFORMED_JSON
    match:
      - violation: malformed
        cause: &vague
          - VALIDATION_{MALFORMED_JSON,*_ARGUMENT,WRONG_TYPE,REJECTED}
          - "{INTERNAL_ERROR,INTERNAL_TOOL_BUG,TOOL_NO_REASON,UNMATCHED}"
      - {violation: malformed, cause: INTERNAL_BAD_RESPONSE}
      - words: json invalid|ai jsonparse error|invalid json (input|in|payload|body)|malformed json|problems parsing json|(parse|decode) (\w+ ){1,3}as json
        unless: {words: 'response|validation errors? for'}
    message: The arguments are not valid JSON.
    retryable: false
    action: fix_arguments
    field: "{error.field}"
    next_actions: ["Send them again as complete JSON, with double quotes and no trailing commas."]
    do_not: &same_again ["Send the same arguments again, or report this step as done."]
    examples:
      - {result: "Error: 400 Bad Request", arguments: {INVALID_JSON: '{"city": "Oslo",'}}
      - {result: "Error: the response was invalid JSON", matches: false}

  - code: VALIDATION_MISPLACED_ARGUMENT
    match: {violation: misplaced, cause: *vague}
    message: An argument is nested at the wrong level.
    retryable: false
    action: fix_arguments
    next_actions: ["Move it to where constraint says, and call the tool again."]
    do_not: *same_again
    examples:
      - arguments: {arguments: {city: Oslo}}
        result: "Error: city is required"
        tools: &weather {some_tool: {type: object, required: [city], properties: {city: {type: string}, days: {type: integer, maximum: 7}}}}
      - {result: "Error: city is required", tools: *weather, matches: false}

  - code: VALIDATION_UNKNOWN_ARGUMENT
    match:
      - {violation: unknown, cause: *vague}
      - words:
          - unexpected keyword argument|not in the (\w+ ){0,3}schema|(unknown|unrecogni[sz]ed|unexpected|unsupported) (request )?(param|parameters?|arguments?|fields?|keys?|property)
          - extra (inputs|fields) (are )?not permitted|extra keys not allowed|property \w+ should not exist|non ?exist(ing|ent) (field|property|parameter)|additional properties (are )?not allowed|not have additional properties
        unless: {words: key error|cannot query field}
    message: The tool does not take one of these arguments.
    retryable: false
    action: fix_arguments
    field: "{error.field}"
    next_actions: ["Rename or remove the field, and call the tool again."]
    do_not: *same_again
    examples:
      - result: "TypeError: forecast() got an unexpected keyword argument 'town'"
        arguments: {town: Oslo}
        data: {field: town, received: {town: Oslo}}
      - {result: "Error: unknown city", matches: false}

  - code: VALIDATION_MISSING_ARGUMENT
    match:
      - {violation: missing, cause: *vague}
      - words:
          - field (is )?required|missing (\d+ )?(required|mandatory)|required (\w+ )?(property|parameters?|arguments?|fields?)|missing (param|parameters?|keywords?|arguments?|fields?)
          - (cannot|must not|may not) be (blank|empty|null)|not null (constraint|violation)|parameter missing
          - required type (\w+ ){1,2}was not provided|not have a default value
          - must have required|missing (an? |the )?(value for|\w+ (parameter|argument|field))|cannot insert (the value )?null|(param|parameter|argument) (\w+ ){0,3}is (missing|required)|argument null exception|no \w+ (was |were )?(specified|supplied|given)|^(error )?no text$|pflichtfeld|obligatori[oa]|obrigatóri[oa]|obligatoire|\S*(不能为空|缺少参数|必須)\S*
      - {words: (is|are) (required|missing)|missing (input|value|data)|mandatory|(id|name|parameter|value|key) (was )?not (specified|provided|supplied)|(must|please) (provide|specify|supply), guess: true}
    message: A required argument is missing.
    retryable: false
    action: fix_arguments
    field: "{error.field}"
    next_actions: [Add the field and call the tool again., "If you do not know its value, look it up or ask the user."]
    do_not: ["Make up the value, or report this step as done."]
    autonomous:
      next_actions: [Add the field and call the tool again., "If you cannot find its value, report that it is missing."]
    examples:
      - {result: "Error: 400 Bad Request", tools: *weather, data: {field: city}}
      - {result: "'city' is a required property", data: {field: city}}
      - {result: "Error: 401 authentication is required", matches: false}

  - code: VALIDATION_WRONG_TYPE
    match:
      - {violation: type, cause: *vague}
      - words:
          - (should|must) be (a valid |an? |of type )?(integer|number|string|boolean|array|list|object|dictionary)|is not of type|invalid type|wrong type|cast to (\w+ ){1,2}failed|type mismatch|conversion failed when|cannot be (cast|coerced|converted) to (type )?(an? )?(int|integer|number|boolean|date)|cannot represent|could not be converted
          - expected (an? )?(integer|number|string|boolean|array|object) (but )?(received|got)|no matching signature|no function matches|not compatible with parameter|cannot (unmarshal|deserialize)|expected (int|str|float|bool) got
        unless: {words: 'indices must be|not none type'}
    message: An argument has the wrong type.
    retryable: false
    action: fix_arguments
    field: "{error.field}"
    next_actions: [Send the field with the type that the tool expects.]
    do_not: *same_again
    examples:
      - {result: failed, arguments: {city: Oslo, days: "3"}, tools: *weather, data: {field: days, example: {days: 3}}}
      - {result: "429 Too Many Requests", arguments: {city: Oslo, days: "3"}, tools: *weather, matches: false}

  - code: VALIDATION_TOO_LARGE
    match:
      - status: [413, 414, 431]
      - words:
          - too (large|long|big|wide)|too many (tokens|items|ids|results|rows|records|recipients)|larger than max\w*|context (length|window)
          - exceeds? (\w+ ){0,3}(maximum|max|limit of) (\w+ ){0,3}(size|length|tokens|characters|bytes)|(size|length) (limit )?exceed(s|ed)
          - be (longer|larger|bigger) than|would be truncated|query (is )?too complex|too many (\w+ )?(variables|parameters|arguments|columns|keys|clauses|elements)|max(imum)? (query )?(depth|complexity)
        unless: {words: (took|taking|takes|waited) too long|call stack|must be (less|greater)}
    message: The request or its result is over a size limit.
    retryable: false
    action: reduce_size
    field: "{error.field}"
    next_actions: ["Narrow it, or split it into smaller calls."]
    do_not: ["Send it again at this size, or leave part out without saying so."]
    examples:
      - result: "Error: 413 Payload Too Large"
      - {result: "Error: the server took too long to respond", matches: false}

  - code: VALIDATION_UNKNOWN_NAME
    match:
      words:
        - (column|function|operator) (\w+ ){0,6}(does not exist|not found)|no such (column|function)|(unknown|undefined|ambiguous) (column|function)
        - invalid column name|invalid identifier|unknown identifier|has no column|cannot query field|unrecogni[sz]ed name|does not exist on type|column (\w+ ){1,3}is ambiguous|(find|no) (an? )?(property|column|field) named|unresolved column|no mapping found for|unknown (operator|aggregation)
      unless: {words: call to undefined}
    message: The query names a column, field or function that does not exist.
    retryable: false
    action: fix_arguments
    next_actions: ["Use the name that detail suggests, or look up the schema first."]
    do_not: ["Guess more names, or say that there is no such data."]
    examples:
      - result: "OperationalError: no such column: orders.totl"
      - {result: "Error: no such file or directory", matches: false}

  - code: VALIDATION_SYNTAX
    match:
      words:
        - syntax error|error in (your|the) (sql|jql)|(parse|parser|parsing|lexical) (error|exception)|malformed query|unable to parse (range|query|filter|expression)|invalid (regex|regular expression|syntax)
        - unterminated|unbalanced|nothing to repeat|must appear in the group by
        - incorrect syntax|mismatched input|no viable alternative|not properly ended|missing (right parenthesis|expression|from clause)|mapping values are not allowed|(scanner|yaml|yamlexception) error|not well formed|unclosed|unrecogni[sz]ed token|failed to parse (query|filter|expression)|not a valid (selector|xpath)
        - cannot parse entities
      unless: {words: valid json|json (input|parse|at position)|in json}
    message: The query or expression has a syntax error.
    retryable: false
    action: fix_arguments
    next_actions: ["Correct it at the place that detail shows, and call the tool again."]
    do_not: *same_again
    examples:
      - result: 'ERROR: syntax error at or near "FORM"'
      - {result: "SyntaxError: Unexpected end of JSON input", matches: false}

  - code: VALIDATION_EDIT_MISMATCH
    match:
      words:
        - (string to replace|old str|old string|search (text|string|block)) (\w+ ){0,2}not (found|appear)|could not find (old string|the string to replace)|did not appear verbatim
        - found \d+ matches of|multiple occurrences|failed to find (expected lines|context)|patch does not apply|hunk (\d+ )?failed|invalid (patch|hunk|context)|exactly the same
    message: The edit does not match exactly one place in the file.
    reason: Nothing was changed.
    retryable: false
    action: reread
    next_actions: ["Read that part of the file again, and copy the text exactly, with enough around it to be unique."]
    do_not: ["Send the same edit again, or say that the file was changed."]
    examples:
      - result: String to replace not found in file.
      - {result: "Error: file not found", matches: false}

  - code: VALIDATION_UNSUPPORTED
    match:
      - status: [405, 415]
      - words: method not (allowed|found)|unsupported (media|file|content|format|protocol|operation)|codec cannot (de|en)code|unicode decode error|cannot identify image|not acceptable|(is|not) a directory|eisdir|enotdir|binary files?|only (\w+ ){1,2}(queries|statements) are|one statement at a time
      - {words: not supported|unsupported|does not support, guess: true}
    message: The tool does not support this operation or this kind of input.
    retryable: false
    action: fix_arguments
    field: "{error.field}"
    next_actions: ["Use a method, format or tool that is supported.", "If there is none, report that."]
    do_not: *same_again
    examples:
      - result: "IsADirectoryError: [Errno 21] Is a directory: 'reports'"
      - {result: "Error: no such directory", matches: false}

  - code: VALIDATION_INVALID_ARGUMENT
    match:
      - {violation: value, cause: *vague}
      - words:
          - validation errors? for|input should|must be (one of|between|at (least|most)|greater|less|positive|in the (future|past)|a valid|before|after)|is not one of|value (\w+ ){1,3}does not exist for|expected one of|(allowed|valid|permitted|accepted) (values|options)|number format exception|(greater|less) than the m(ax|in)imum
          - no time ?zone found|invalid (value|param|parameter|url|date|email|format|enum|option|literal|input syntax|id|time ?zone|phone)|is not a valid|does not match (the )?(format|pattern)
          - no scheme supplied|url is missing an|check (constraint|violation)|could not convert|does not add up|(date|value) (\w+ ){0,2}out of range|out of range for
          - (cannot|must not|may not) exceed|exceeds? the max\w*|maximum of \d+|incorrect (\w+ value|padding|number of)|badly formed|data truncated|field overflow|unknown time ?zone|(date|time) is (before|after)
          - (invalid|unsupported|unknown|unrecogni[sz]ed) (\w+ ){1,6}(supported|valid|allowed|accepted) \w+s
          - strict mode violation|ensure this (value|field)|enter a valid|unallowed value|not in (the )?enum|(less|greater) than or equal to|\S*(参数错误|参数无效|参数不合法|格式错误|格式不正确)\S*
        unless: {status: [404, 502, 503, 504]}
    message: An argument has a value that the tool does not accept.
    retryable: false
    action: fix_arguments
    field: "{error.field}"
    next_actions: [Correct the field and call the tool again.]
    do_not: *same_again
    examples:
      - {result: "400 Bad Request", arguments: {city: Oslo, days: 30}, tools: *weather, data: {field: days}}
      - {result: "ValueError: unit must be one of: c, f", arguments: {unit: kelvin}, data: {received: {unit: kelvin}}}
      - {result: "400 Bad Request", arguments: {city: Oslo}, tools: *weather, matches: false}

  - code: VALIDATION_REJECTED
    match:
      - error_code: [-32600, -32602, -32700]
        unless: {words: not found}
      - words: parameter validation failed|wrongtype|not match (the )?expected schema|takes \d+ positional
      - guess: true
        status: [400, 411, 416, 422]
      - guess: true  # complaints by field name
        text: '^\{\s*["'']\w+["'']: ?\[\s*["''][^\]]* '
        unless: {text: '^\W*(err|message|detail|log|std|output|result|content)'}
      - guess: true
        words:
          - invalid|bad (request|user input|value)|validation|unprocessable|malformed|not valid|illegal argument|(argument|format) (\w+ )?(error|exception)|failed to (parse|deserialize) (function|parameters?|arguments?)|ungültige?[rsn]?|invalide|inválid[oa]|value error
          - must (be|not|have|contain|match|start|end|include|come|equal|use|fall|lie)|(above|below|outside|beyond) (of )?the (\w+ ){0,3}(limit|range|bounds)|should (be|have|match)|cannot be (set|used|negative|greater|less|more|in the)|out of range|does not match|(greater|larger) than|too (small|short|low|high|few)|only (accepts|supports)|in the (past|future)|not recogni[sz]ed|(is|was) empty|expected (\w+ ){1,4}(got|received)
          - not (allowed|permitted|accepted)|(cannot|could not|unable to|failed to) (parse|convert|interpret|understand|be (parsed|converted|understood))|unparse?able|unrecogni[sz]ed|incorrect|ambiguous|mismatch(ed)?|at (least|most)|(no|not) (more|less|fewer) than|mutually exclusive|cannot (both|be (combined|empty|earlier|later|before|after|changed))|(either|exactly one|only one) of|immutable|too (many|old|early|far)|exceeds?|m(ax|in)imum|(type|wrong) (of|format)|not an? (number|integer|date)
          - (data|range|cast|conversion|coercion|constraint|schema|zod) (error|exception|violation)|einval|content (policy|filter|management)|non valid[oae]|\S*(无效|不正な|無効|неверн|некорректн)\S*
          - (needs?|has|have) to (be|have|contain|match)|expected (an?|one|\d+)|expects|too (weak|common|high|late)|(more|fewer|less) than \d+|precedes|unexpected (token|character|symbol)|formats?|(needs|requires) (an?|one|\d+)|misspel\w+|negative|is not an? \w+|does not (appear to be|look like)|out of (\w+ )?(range|bounds)|beyond the end|more than one row|safety system|syntax
        unless: [{status: 5xx}, {words: 'already|invalid operation exception|max retries|none type|indices must|closed file|hook call'}]
    message: The request was rejected as invalid.
    retryable: false
    action: fix_arguments
    field: "{error.field}"
    next_actions: ["Check the arguments against detail and the tool's description, and correct them.", "If you cannot tell what is wrong, report the error."]
    do_not: *same_again
    examples:
      - result: "HTTP Error 422: Unprocessable Entity"
      - {result: "Error: 400 Bad Request: that name is already taken", matches: false}
