# What agent frameworks and command-line agents put around a tool's result.
signals:
  denials:
    - '(error: )?[\[<]?(the )?(user|operator|human|reviewer) (has |explicitly )?(rejected|denied|declined|refused|cancell?ed|aborted|interrupted|skipped|dismissed|did not (approve|allow)|chose (not )?to (skip|run|proceed))( (this|the|your|that|to|mcp|running))*( (tool|call|action|request|command|operation|permission|edit|change|patch|execution|plan|function|run|use|access|approval|prompt|question)|[.:,\]]|\s*$)'
    - "(error: )?(the )?user (doesn.{1,3}t|does not) want to"
    - '(error: )?\W?(\w+ ){0,5}(rejected|denied|declined|cancell?ed|aborted|interrupted|skipped|stopped|not approved) by (the |a )?(user|operator|human|reviewer|hook)\b'
    - '(error: )?\[?(the |this )?(tool|function) ?(call|use|execution|call execution|invocation)? (was |is |has been )?(not approved|denied|rejected|declined|cancell?ed|interrupted|aborted|skipped)( before|[.:,\]]|\s*$)'
    - '\[(operation cancell?ed|request interrupted|request cancell?ed)'
    - '(error: )?permission (for this (action|tool use)|to use [^\n]*) (was|has been) denied'
    - '\w+ requested permissions to '
    - 'tool call \S+ with id \S+ was cancell?ed'
    - '(aborted|interrupted|cancell?ed|KeyboardInterrupt(\(\))?)\.?\s*$'

  reminders: [system-reminder, environment_details]

  envelopes:
    - 'wall time:? [\d.]+ seconds\n(output:\n)?'
    - '<untrusted_context>\s*'

  wrappers:
    - 'an error occurred while (running|executing|calling) the tool[.:]?( please try again\.)?( error:)?\s*'
    - '(error|exception) (while )?(executing|calling|running|invoking|in) (mcp )?(tool|function)( [''"`]?[\w.-]+[''"`]?)?(: |\.?\s*$)'
    - '(?s)error invoking tool \S+ with kwargs .*? with error:\s*'
    - '(?s)failed to invoke function \S+ with converted arguments .*? because of error '
    - 'tool \S+ failed after \d+ attempts? with '
    - '(?s)mcp tool \S+ reported tool error for function call: .*? with response: '
    - '(the )?(tool|function)( [''"`]?[\w.-]+[''"`]?)?? (call |execution )?(failed|error|raised an? (error|exception))( with( error)?)?: '
    - '<(tool_use_error|tool_error)>\s*'

  exit_codes:
    - '^(error: )?exit[ _]?code:? *(?P<code>-?\d+)'
    - '(?m)^process exited with code (?P<code>-?\d+)'
    - '^(script completed\n(.*\n){0,3})?\{[^\n]*?"(exit_?code|return_?code|exit_?status)": ?(?P<code>-?\d+)'
    - '(?m)^\W{0,3}(the )?((command|process|script|program) )?(finished|exited|failed|completed|terminated) with (exit |return )?(code|status):? (?P<code>-?\d+)'
    - '(?m)^\W{0,3}(exit|return)[ _]?(code|status)\W{1,3}?(?P<code>-?\d+)'
    - '"(exit_?code|return_?code|exit_?status)": *(?P<code>-?\d+)\s*(\}+\s*$|,)'
    - '(non-zero exit (status|code)|(command|process) (failed|exited) with (exit )?(code|status)):? (?P<code>-?\d+)'

  failed_commands:
    - '^(error: )?(command failed:|script failed\n|code execution failed)'
    - '(?m)^(=+ )?\d+ failed\b.* in [\d.]+s|^FAILED \(|^test result: FAILED|^--- FAIL: |^tests?: +\d+ failed|^\d+ (examples?|tests?|runs?),.* \d+ failures?|^ *\d+ failing$|^\W*(info\W+)?build (failed|failure)( in \d.*)?$'
    - '(?m)^\W?std(out|err)\W{0,2}$|[{,]\s*["'']std(out|err)["'']:'
    - '(?m)^\S+\.\w+(:\d+(:\d+)?|\(\d+,\d+\)):? (- )?(fatal )?error\b|^error\[E\d+\]|^make(\[\d+\])?: \*\*\*|^npm (ERR!|error) '
    - '(?m)^\[error\] \S+\.\w+:\[?\d+|^ *--> \S+:\d+:\d+$|^\W*on \S+\.tf line \d+|^ +\d+:\d+ +error |^(found )?\d+ errors?( generated| in \d+ files?|\.?$)|^FAILURES!|^execution halted$|^FAIL\s+\S*[/.]\S'
    - '"outcome": ?\{"type": ?"timeout"'

  not_run:
    - '\s*$'
    - '(\{"error": ?")?((\w*error|exception): )?(the )?(command|execution|process|script|tool|bash|shell)( [^\n]*)? (timed out|did not finish|has not returned)[^\n]*\s*$'
    - '(\{"error": ?")?(error: )?(missing (required )?(param|argument|field|property)|invalid (tool )?(arguments?|param|input for)|[''"`]?(command|cmd|code)[''"`]? (is|parameter is) required|no command (was )?(given|provided))'
    - '(error: )?(failed to parse function arguments|params(/\w+)? must|InputValidationError|AI_(InvalidToolInput|NoSuchTool)Error|validation failed for|the \S+ tool was called with invalid|the arguments provided to the tool)'
    - '(error: )?(unknown tool|no such tool|unsupported call|tool \S+ (not found|is (disabled|not))|\S+ is not a valid tool|tool execution denied by policy)'
    - '(error: )?\d+ validation errors? for \w+(Arguments|Tool|Input|_args)\n'

rules:
  - code: TOOL_REFUSED_BY_PERSON
    match:
      words:
        - (rejected|denied|declined|cancell?ed|aborted|interrupted|skipped|stopped|not approved) by (the |a )?(user|operator|human|reviewer|approver|hook)
        - (user|operator|human|reviewer|approver) (has )?(rejected|denied|declined|refused|cancell?ed|did not (approve|confirm|allow)) (the|this|your|to)
        - user (provided|gave) (the following )?feedback
        - (approval|confirmation) (request )?(was )?(denied|rejected|declined|refused|not (given|granted))|user (rejected|cancell?ed|declined|abort) (error|exception)
    message: A person refused or interrupted the call.
    then: ignore
    examples:
      - result: "Writing to 'a/b.txt' was denied by the user: permission is not given."
      - {result: "Error: denied by the firewall", matches: false}
