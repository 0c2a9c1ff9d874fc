rules:
  - code: NOT_FOUND_NO_RESULTS
    match:
      - words: (no|zero|0|not (returned|find) any) (\w+ )?(results|matches|hits)
      - traits: {searches: true}
        successes: true
        text:
          - '^\s*(\[\s*\]|\{\s*\}|null|none|(no|0) (\w+ ){0,2}(results?|matches|hits|found)\b[^\n]*)?\s*$'
          - '^\s*\{[^\[\]]*"(results|items|hits|matches|data|records|products|documents)":\s*\[\s*\][^\[\]]*\}\s*(\n[^\[\]]*)?$'
    message: The search ran and found nothing.
    retryable: false
    flag: false
    action: broaden_search
    next_actions: ["Try once with fewer filters or more general words.", "If that finds nothing either, say so."]
    do_not: ["Repeat the same search, or make up results."]
    examples:
      - result: "Error: no results for this query"
      - {tool: web_search, result: "[]", flagged: false, matches: false}

  - code: NOT_FOUND_FILE
    match:
      words: no such file|no files? (found|match\w*)|enoent|(file|directory|path|folder) (\w+ ){0,2}(not found|does not exist)|cannot find the (file|path)|not find a part of the path
      unless: {words: 'shared object|spawn (\w+ ){1,3}enoent'}
    message: There is no file or folder at that path.
    retryable: false
    action: look_up
    next_actions: ["First call a different tool, one that lists or searches files, to find the right path."]
    do_not: ["Guess more paths, or describe content that you have not read."]
    examples:
      - result: "open config/app.toml: no such file or directory"
      - {result: "Error: customer not found", matches: false}

  - code: NOT_FOUND_TABLE
    match:
      - words: (relation|table|view|collection) (\w+ ){0,3}(does not exist|not found)|no such table|(unknown|undefined) table|not found table|invalid object name|compilation error object (\w+ ){1,6}does not exist
      - {error_code: [42P01, 42S02, PGRST205]}
    message: The database has no table with that name.
    retryable: false
    action: look_up
    next_actions: ["Use the name that detail suggests, or else list the tables and pick from those."]
    do_not: ["Guess more names, or create the table unasked."]
    examples:
      - result: "(1146, \"Table 'shop.ordres' doesn't exist\")"
      - {result: 'column "totl" of relation "orders" does not exist', matches: false}

  - code: NOT_FOUND_GONE
    match:
      - status: 410
      - words: (has been|was) (permanently )?(deleted|removed)|no longer exists
    message: It has been removed for good.
    retryable: false
    action: use_another_source
    next_actions: ["Look for what replaced it, or report that it is gone."]
    do_not: ["Ask for it again, or describe what it held."]
    examples:
      - result: "HTTP 410: this listing has ended"
      - {result: "HTTP 404", matches: false}

  - code: NOT_FOUND_RESOURCE
    match:
      - status: 404
      - words:
          - not ?found|(does|do) not exist|no such|(could not|cannot|unable to|failed to) (find|locate|be found)|not resolve to an?|not match any|resource missing|no rows
          - no (\w+ ){1,3}(found|exists?|with (the |that |this )?(id|name))|there is no \w+ (with|named|called)|no record of|manifest unknown|non ?existent|cannot (get|post) x$
          - (is|are) not known|not exists?|not be (found|located)|no \w+ (named|matches the given)|no documents in result|empty result|unknown (revision|topic|database|channel|user|member|message|guild)|bad (revision|object)|user unknown|(have|has) no \w+ (with|named|called)|not have an? \w+ (with|named|called)|(is|are) missing from the (bucket|database|index|store)|\S*(找不到|存在しません|찾을 수 없)\S*
          - nicht gefunden|introuvable|non trouvée?|no encontrad[oa]|não encontrad[oa]|non trovat[oa]|niet gevonden|no existe|\S*(не найден|不存在|未找到|見つかりません)\S*
        unless: {words: 'module not found|no module named|class not found|cannot find (module|package)|executable|environment variable|shared (object|librar\w+)|(no|find) (\w+ )?driver|event loop|no such method error|no value present|healthy'}
      - {words: '^(\d+ |\w+ error |error )*unknown (\w+ )?\w+', unless: {words: 'unknown (\w+ )?(error|exception|reason|failure)|exception'}, guess: true}
      - guess: true
        words:
          - no (\w+ ){1,3}(for|at|in|by|under)|not (in|on) (the |our |this )?(\w+ )?(database|catalog|catalogue|index|system|records|registry|directory|file)|is not in (this|that|your)|not present|absent|did not (find|match)|no (\w+ ){0,2}(matches|matching)|nothing (was )?found|delisted|not registered|(is|was|been) (deleted|removed|retired|discontinued|unpublished)
        unless: [{status: 5xx}, {words: 'no (space|response|reason|output|method|clause|function)|event loop'}]
      - {error_code: [P2025, PGRST116]}
    message: Nothing was found under that name or id.
    reason: It may be wrong, or not visible to this account.
    retryable: false
    action: look_up
    next_actions:
      - First call a different tool, one that searches or lists, to find the right id.
      - If that finds nothing, say so.
    do_not: ["Guess other ids, or describe it as if it had been found."]
    examples:
      - result: "<Error><Code>NoSuchBucket</Code><Message>The specified bucket does not exist</Message></Error>"
      - {result: "Error: room 404 is already booked", matches: false}
