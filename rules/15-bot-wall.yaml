# A bot wall may come with any status, so this is tried before the rules on statuses.
rules:
  - code: PROVIDER_BOT_WALL
    match:
      words:
        - (re|h)?captcha|incapsula|datadome|perimeter ?x|ddos (protection by|guard)|(cloudflare|security|bot) challenge|anti ?bot|press (and )?hold|just a moment|attention required|checking your browser|enable (java script|js) and (cookies|disable)|pardon our interruption
        - (verify|confirm|prove|make sure|verifying) (that )?you (are|re) (a human|human|not a (ro)?bot)|are you a (robot|human)|robot check
        - access to this page has been denied|bot (detection|protection|detected)|unusual traffic|automated (access|requests|queries|traffic)|you have been blocked|error (code )?10(10|20)|access denied (\S+ )+on this server reference|(disallowed|blocked) by robots|robots txt (\w+ ){1,10}(not allowed|disallow\w*)
    message: The site blocks automated access.
    retryable: false
    action: use_another_source
    next_actions:
      - Call a different tool that can get the same information, such as a search.
      - Say in your answer that this page could not be read.
    do_not: ["Retry, or try to get past the check.", Describe the page as if you had read it.]
    examples:
      - {result: "<html><head><title>Just a moment...</title></head><body></body></html>", flagged: false}
      - {result: "<html><head><title>Just a moment in Lisbon</title></head></html>", flagged: false, matches: false}
