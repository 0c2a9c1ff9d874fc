# Failures that give no cause.
rules:
  - code: TOOL_NEEDS_SUPPORT
    match:
      words: (contact|reach out to|get in touch with) (\w+ ){0,3}(support|administrator|admin|customer service|help ?desk)
      unless: {words: 'if (\w+ ){1,3}(persists|continues)'}
      guess: true
    message: The service says that only its staff can resolve this.
    retryable: false
    action: report
    next_actions: ["Explain the error in your answer, with any reference in detail. This result is final."]
    do_not: ["Retry, contact anyone yourself, or say that support has been contacted."]
    examples:
      - result: "Error: Case 7731 needs review. Please contact customer support."
      - {result: "Error: the support ticket is too long", matches: false}

  - code: TOOL_NO_REASON
    match:
      words:
        - ^((an?|the|this|error|exception|unknown|unexpected|unspecified|tool|function|call|request|operation|action|execution|failed|failure|fail|occurred|has|was|something|went|wrong|sorry|oops|please|try|again|later|object|none|null|undefined|false|unsuccessful|no|output|runtime)( |$))*$
      guess: true
    message: The tool failed and gave no reason.
    retryable: false
    action: report
    next_actions: ["Check the arguments against the tool's description.", "If they are right, use another tool, or report that it failed and that the cause is unknown."]
    do_not: ["Invent a cause, or report this step as done."]
    examples:
      - {result: {success: false}, flagged: false}
      - result: Something went wrong. Please try again.
      - {result: "Error: the flange is askew", matches: false}
