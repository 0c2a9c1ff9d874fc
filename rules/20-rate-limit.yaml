# These come before AUTH_, because several APIs throttle with a 403.
rules:
  - code: RATE_LIMIT_QUOTA_SPENT
    match:
      - words:
          - insufficient quota|out of (quota|searches|requests)|run out of (searches|requests)|over (daily limit|quota)|quota (\w+ ){0,3}(exceeded|exhausted|reached|spent|used up)
          - (exceeded|exhausted|reached|used up|used all|hit|exceeds?) (\w+ ){0,6}(quota|allowance|usage limits?)
          - (daily|weekly|monthly|annual|usage|plan|spending|trial) (\w+ ){0,3}(limit|cap|volume|allowance) (\w+ ){0,4}(exceeded|reached|hit)
          - (exceeded|reached|hit) (\w+ ){0,3}(daily|weekly|monthly|annual|plan) (\w+ ){0,3}(limit|cap|maximum)
          - (limit|quota) (\w+ ){0,8}per (day|month)|total requests limit exceeded
          - no (requests|calls|searches) (remaining|left)
          - (used|consumed|spent) (up )?all (\w+ ){0,4}(credits|tokens|requests|calls|searches)|(usage|budget|allowance) (\w+ ){0,2}(exceeded|exhausted)|\S*(额度|配额)(不足|已用)\S*
          - (exhausted|used up|exceeded) (\w+ ){0,3}credits|used all (\w+ ){1,3}for (today|this month)|(limit|maximum) (\w+ ){0,3}for (today|the day|this month)|quota (\w+ ){0,2}0 remaining|(0|no) (\w+ )?(quota|credits) (remaining|left)
          - credit balance is too low|credits? limit|(insufficient|not enough|out of|no remaining|no more) (\w+ )?credits|insufficient credit|credits? (are |is )?(exhausted|depleted|exceeded)|billing hard limit
        unless:
          - text: 'per.?(min|sec)|(retry|try again) in \d|resets? in \d+ ?s'
          - words: disk quota|storage quota|card|coupon|promo\w*|voucher|amount exceeds|request too large
          - retryable: true
      - {cause: RATE_LIMIT_THROTTLED, retryable: false}
      - guess: true  # a limit on how many things there may be, which no wait lifts
        words: (maximum number|limit) of (\w+ ){1,4}(is |was |has been )?(reached|exceeded)|(reached|exceeded) (its|your|the) (limit|maximum number) of
        unless: {words: 'requests?|calls|attempts|retries|concurrent\w*|characters|bytes|tokens|items|redirects'}
    message: The quota for this service is used up.
    reason: A short wait will not restore it.
    retryable: false
    action: report
    next_actions:
      - Use a different service if you have one.
      - Explain in your answer that the quota must be raised or must reset.
    do_not: ["Retry, or fill the gap with made-up data."]
    examples:
      - result: {error: {code: 403, message: "Daily Limit Exceeded", errors: [{reason: dailyLimitExceeded}]}}
      - {result: "429 Quota exceeded for metric 'Reads per minute'", matches: false}

  - code: RATE_LIMIT_THROTTLED
    match:
      - {status: 429, unless: {words: request too large}}
      - words:
          - rate ?limited|ratelimit$|rate ?limit (error|exception)|(rate|request|concurrency) ?limits? (\w+ ){0,4}(exceeded|reached|hit)|rate exceeded
          - (exceeded|reached|hit|exceeds?|secondary|due to) (\w+ ){0,5}rate ?limits?|^(\w+ ){0,2}rate ?limit$
          - too many (\w+ )?(requests|attempts|calls|tries)|throttl(ed|ing)|slow down|call frequency|over query limit|too (fast|quickly|frequently)
          - resource (has been )?exhausted|throughput exceeded|request rate is (too )?large|flood (wait|control)|abuse detection|error (code )?1015
          - (api|call|calls) limit (\w+ ){0,2}(reached|exceeded)|concurrent (\w+ ){1,2}(exceeded|limit)|sent too many|spike arrest
          - (reached|exceeded|hit|over) (\w+ ){0,4}(request|requests|call|secondly|hourly|burst|concurrency) limit|only \d+ (requests|calls) (\w+ ){0,3}(every|each)|only (request|call|do|send) (\w+ ){1,2}(after|every|once every) \d+|qps|max(imum)? (number of )?(\w+ )?(requests|attempts|calls) (exceeded|reached)|(reached|exceeded) (the )?max(imum)? (number of )?(requests|calls|concurrency)|bandwidth limit|token bucket|too many (read|write) operations|too many concurrent|enhance your calm|server busy (\w+ ){0,4}limit
          - (request|call|send|tps|rpm|tpm) (rate|limit) (\w+ )?(exceeded|too high)|limite de (requisi|taxa|solicitudes|peticiones|requêtes)\S*|muitas (requisi|solicita)\S+|troppe richieste|\S*(频率|限流|请求过多|太频繁|リクエストが多すぎ|レート制限)\S*
          - (limit|quota|exceeded|maximum|only) (\w+ ){0,14}per (\d+ )?(sec|seconds?|min|minutes?|hour)|zu viele anfragen|trop de requêtes|demasiadas (solicitudes|peticiones)|\S*(过于频繁|слишком много запросов)\S*
        unless: {words: larger than max|request too large|retries per request|card (was |is )?declined}
      - {status: 403, text: 'ratelimit-remaining\W+0\b'}
      - {words: 'quota exceeded|exceeded (\w+ ){0,3}quota|rate ?limit(s|ing|er)?|throttle|cool ?down|request limit', guess: true}
      - guess: true
        words:
          - wait (\w+ ){1,3}(seconds?|minutes?) (before|and)|(requests|calls|messages|queries) (an?|each|every|per) (\d+ )?(seconds?|minutes?|hour|day)|too many \w+ (sent|made|created|in a short)|limit exceeded exception|(reached|hit) (your|the) (\w+ )?limit
        unless: {status: 5xx}
    message: The service is limiting how often it can be called.
    retryable: true
    retry_after_seconds: 30
    action: wait_and_retry
    next_actions:
      - "First wait for retry_after_seconds: call a wait or sleep tool if you have one."
      - Then repeat the call. If you cannot wait, report the delay.
    do_not: ["Retry at once, or change the arguments to get past the limit."]
    examples:
      - result: "HTTP/1.1 429 Too Many Requests\nRetry-After: 12\n\n"
        data: {retry_after_seconds: 12, retryable: true}
      - result: "403 API rate limit exceeded for installation 7. Try again in 2m30s."
        data: {retry_after_seconds: 150}
      - {result: "404 Client Error: Not Found for url: https://example.com/rate-limited/429", matches: false}
