# How to read a failure: what to drop, and where its facts are.
signals:
  noise:
    - '(\n[ \t]+(at |\.\.\. \d+ more|from \S+:\d+:in )[^\n]*)+'
    - '\n[ \t]*[\^~]+[ \t]*'
    - '\s*for (further|more) information,? (visit|check:?|see) https?://\S+'
    - '\s*\(background on this error at: \S+\)'
    - '\s*debug_error_string = [^\n]*'
    - ' \[type=\w+, input_value=[^\n]*\]'
    - ' object at 0x[0-9a-f]+'
    - '(?s)\s*goroutine \d+ \[running\]:.*|\s*note: run with .RUST_BACKTRACE[^\n]*'
    - '\s*(please )?fix (the|your) (errors?|mistakes)( and try again)?\.\s*$'
    - '\s*please rewrite the input so it satisfies the expected schema\.'
    - '\s*</(tool_use_error|tool_error|untrusted_context)>'

  volatile:
    - '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}'
    - '\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?([.,]\d+)?(Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d([.,]\d+)?'
    - '\b(\d+(\.\d+)? ?(ms|µs|ns|s|secs?|seconds?|milliseconds?|m|mins?|minutes?|h))+\b'
    - '\b(req|request|trace|span|correlation|ray|chunk|incident|event|log|activity|call)[ _-]?id\W{1,6}[\w:.-]+'
    - '\b(req|call|toolu|trace)[_-]\w*\d\w*|\breq_\w+|\b(nonce|ref|reference)\W{1,3}[\w.-]*\d[\w.-]*'
    - '\b(p?g?id|process|thread)( \S+ \(|\W{1,3})\d{2,}\b'
    - '\b(duration|elapsed|took|wall_time|retry.after|reset|timestamp)\w*\\?"?[:= ]+[\d.]+'
    - '\b0x[0-9a-f]{6,}|\b[0-9a-f]{16,}\b|\b1\d{9}(\d{3}|\.\d+)?\b'
    - '/tmp/[\w.-]+'

  headers:
    - retry-after|x-rate-?limit-(remaining|reset)|ratelimit|www-authenticate|allow\b|x-accepted-oauth-scopes|cf-mitigated

  statuses:
    - '^\W{0,2}(\w*(error|exception)\W{1,3})*(?P<status>[45]\d\d)([^\w.,/-]|$|[.,] )'
    - '\b(http(/[\d.]+)?|(http ?)?status([ _]?code)?( of)?|(http|api|client|server|response) ?(error|exception)|error code|response code|returned error)[ :=''"(\[]+(?P<status>[45]\d\d)\b'
    - '\b(?P<status>400\W+bad req|401\W+(unauth|authori)|402\W+payment|403\W+forbid|404\W+((page|file) )?not f|405\W+(method|not al)|406\W+not acc|409\W+conflict|410\W+gone|412\W+precond|41[34]\W+(request|payload|content|uri)|415\W+unsup|422\W+(unproc|validation)|423\W+locked|429\W+too many|500\W+internal|501\W+not impl|502\W+(bad gate|proxy)|503\W+service|504\W+gateway|[45]\d\d\W+((client|server) error|error response|status code))'
    - '(failed|occurred|error|returned|responded|response|got|received)( with)?( an?)?( code)?:? [(\[]?(?P<status>[45]\d\d)([)\]:;,]|\.?$|\. | (from|for|error|response|when)\b)'
    - '[(\[](?P<status>[45]\d\d)([)\]]|, [''"])|(received|got) (?P<status>[45]\d\d) http|https?://\S+:? (?P<status>[45]\d\d)\b'

  exceptions:
    - '\b(?P<name>(?-i:[A-Z]\w*[A-Za-z](Error|Exception|Timeout|Fault)))\b'
    - '^(error: )?([a-z_]\w*\.)*(?P<name>(?-i:[A-Z][a-z]+([A-Z][a-z]+)+))[:(]'

  fields:
    - 'null value in column "(?P<field>\w+)'
    - 'validation errors? for \S+ (?P<field>[\w.]+) '
    - '(unexpected keyword argument|required (positional |keyword-only )?arguments?:|required property|(missing|unknown) field|unrecognized keys?( in object|\(s\) in object)?:) \\?[''"`](?P<field>[\w.-]+)'
    - '\\?[''"`](?P<field>[\w.-]+)\\?[''"`] (is a required|is required|was unexpected|is missing|(parameter|argument|field) is)'
    - '(missing|required|unknown|invalid|unexpected|unrecognized) (required )?(param|parameter|argument|field|property|key)(s|\(s\))?( in input)?(: [''"`]?| [''"`])(?P<field>[a-z_][\w.\[\]-]*\w)'
    - '\b(parameter|param|argument|field|campo|champ|feld|property|variable|value for|value at) \\?[''"`]\$?(?P<field>[a-z_][\w.\[\]-]*)\\?[''"`]'
    - 'missing keywords?: :(?P<field>\w+)|\bat path "(?P<field>[\w.]+)'
    - 'constraint failed: \w+\.(?P<field>\w+)|\bkey \((?P<field>\w+)\)=|on instance\[''(?P<field>\w+)|at `\$\.(?P<field>[\w.]+)|→ at (?P<field>[\w.\[\]]+)'
    - '\bfield:(?P<field>\w+)|\b(params|data|body)/(?P<field>\w+) must|\bat \["(?P<field>\w+)"|parse parameter (?P<field>\w+)|\bparameter: (?P<field>\w+) (is )?(invalid|missing)'
    - '(^|: )(?P<field>[a-z_][\w.]*): (field required|input should|missing required|required\b)'
    - '(^|: )["''`]?(?P<field>[a-z_][\w.]*)["''`]? (is a required field|must be (one of|an? )|is not allowed$)|validation for ''(?P<field>\w+)|@ data\[''(?P<field>\w+)'

  waits:
    - 'retry[ _-]?(after|in|delay)[ _-]?(ms|millis\w*)\\*["'']?[:= ]+\\*["'']?(?P<ms>\d+)'
    - 'retry-after\W+(?P<until>\w{3}, [\w :]{20} GMT)'
    - '(retry[ _-]?(after|in|delay)|again (in|after)|(retry|try|request) (\w+ ){1,2}(in|after)|(blocked|locked) for|wait( for| of)?|break for|try after|back ?off( for)?|resets? (in|after)|available in|(another|next) (request|call|attempt) in|cool ?down( of)?)\W{1,8}((about|approximately|at least|another) )?(?P<wait>\d+:\d\d:\d\d|((\d+(\.\d+)? ?|(a few|an?|one|two|three|five|ten) )(milliseconds?|seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|ms|s|m|h)( and |,? )?)+\b)'
    - '(retry[ _-]?(after|in|delay)|wait|estimated_time|reset[ _-]?(after|in)|backoff)([ _-]?(seconds|secs?|s))?\\*["'']?\s?[:=]\s?[\[\\"'']*(?P<wait>\d{1,7}(\.\d+)?)([^\w:-]|$)'
    - '(retry after |flood_wait_)(?P<wait>\d{1,7})([^\w:-]|$)|retry_delay \{\s*seconds: (?P<wait>\d+)'
    - '(?s)(\b429\b|remaining[\w-]*\W+0\b|rate limit).*?rate-?limit-reset[\w-]*\W+(?P<until>1\d{9}|\d{4}-[\d-]+T[\d:.]+Z)\b'
    - '(?s)(\b429\b|remaining[\w-]*\W+0\b|rate limit).*?rate-?limit-reset[\w-]*\W+(?P<wait>(\d+(\.\d+)?(ms|s|m|h))+|\d{1,6})\b'
