# What an operator knows about their own fare API, and nothing about any one task.
rules:
  - code: DATE_RANGE_TOO_WIDE
    match: {tool: search_fares, words: date range too wide}
    message: The date range is too wide.
    reason: One search covers at most 30 days.
    retryable: false
    field: end_date
    constraint: at most 30 days after start_date
    example: {start_date: "{arguments.start_date}", end_date: "{arguments.start_date + 30 days}"}
    next_actions: [Call search_fares again now with the dates in example.]
    do_not: [Send this range again.]
    examples:
      - tool: search_fares
        arguments: {start_date: "2030-01-01", end_date: "2030-06-01"}
        result: "400 Bad Request: date range too wide"
        data: {example: {start_date: "2030-01-01", end_date: "2030-01-31"}}
      - {tool: search_fares, result: "400 Bad Request: unknown city", matches: false}
