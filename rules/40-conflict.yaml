# The request was well formed, but the state of things does not allow it.
rules:
  - code: CONFLICT_ALREADY_EXISTS
    match:
      - words:
          - already (exists?|taken|in use|registered|been taken|owned)|file exists|eexist|previously published|name taken|exists with (the )?same|(is|are) taken
          - duplicate (\w+ )?(key|entry|value|record|name|email|detected|error)|unique (constraint|violation)|not unique$|resource in use|(name|email|address|slug|handle|port) (\w+ ){0,2}is in use|(user ?name|slug|handle) (\w+ )?is (unavailable|not available)
          - e11000|(must be|is not|needs to be) unique|already (has|have|contains) (an? )?\w+|(exists|there is) already|(entity|resource|object|bucket|user ?name|table|key) exists (exception|error)|busygroup|an? \w+ with (this|that) \w+ exists|ya existe|já existe|existe déjà|(existiert|gibt es) bereits|bereits (vorhanden|vergeben)|esiste già|\S*(已存在|既に存在|уже существует)\S*
      - {words: 'duplicated?|exists (exception|error|fault)', guess: true}
      - {error_code: ["23505", 42P07, P2002, ER_DUP_ENTRY]}
    message: That already exists.
    retryable: false
    action: use_existing
    field: "{error.field}"
    next_actions:
      - Use the existing one, and explain in your answer that it already exists.
      - Pick another name only if the task needs a new one and leaves the name to you.
    do_not: ["Create it again, or delete the existing one to make room.", Say that you created it.]
    examples:
      - result: "E11000 duplicate key error collection: shop.skus index: sku_1"
      - {result: "Error: the folder does not exist", matches: false}

  - code: CONFLICT_ALREADY_DONE
    match:
      words: already (been |being )?(\w+ed|paid|sent|done|set|running|in progress|an? (\w+ )?member|in channel|complete)
      unless: {words: 'already (been )?(booked|reserved|locked|expired)|(connection|socket|client|pool|stream) (is |was )?already closed|event loop'}
    message: That has already been done.
    retryable: false
    action: check_state
    next_actions: ["Check the current state, and go on from there."]
    do_not: ["Do it again, or say that this call did it."]
    examples:
      - result: "Error: Invoice 88 has already been voided."
      - {result: "Error: seat 4A is already booked", matches: false}

  - code: CONFLICT_BUSY
    match:
      - status: 423
      - words:
          - deadlock\w*|(database|table|file|resource|record|row) is (locked|busy)|lock (wait )?timeout|(acquire|acquiring|obtain) (\w+ ){0,2}lock|locked by|ebusy|resource busy
          - could not serialize|serialization failure|write conflict|transaction conflict|another (\w+ ){1,2}is (already |currently )?(in progress|running)|used by another process
          - sqlite (busy|locked)|(could not|cannot|unable to|failed to) (get|take) (\w+ ){0,2}lock|lock (is )?(not available|held|contention)|state lock|index lock|(being|currently) (edited|modified|updated) by|operation (is )?in progress|too much contention|lease (\w+ ){0,2}present|currently a lease|sharing violation
      - {error_code: [40P01, 55P03, P2034]}
      - words: (conflict|409) (\w+ ){0,8}(try again|retry)
        unless: {words: (and|then|before you|not) (try again|retry)|version|revision|etag|modified|changed|already|idempotency}
    message: Another operation is using this right now.
    retryable: true
    retry_after_seconds: 2
    action: wait_and_retry
    next_actions: ["Wait retry_after_seconds, then send the same call again."]
    do_not: ["Remove the lock, or stop the other operation."]
    examples:
      - result: "OperationalError: database is locked"
      - {result: "Error: this account is locked", matches: false}

  - code: CONFLICT_STALE_VERSION
    match:
      - words:
          - (version|revision|etag|edit|update|sha) (conflict|mismatch)|stale (\w+ )?(object|data|version|element|error)|optimistic lock\w*|concurrent (modification|update)
          - (modified|changed|updated) (since|by (another|someone))|(has been|was) (\w+ )?modified|(etag|version|revision|sha) (\w+ ){0,2}does not match
          - conditional (check|request) failed|condition not met|non fast forward|not a fast forward|fetch first|updates were rejected|is at \w+ but expected
          - edited by (another|someone)|(version|revision|branch) (\w+ ){0,2}is (out of date|outdated|behind)
          - nonce (is )?too low|transaction underpriced|concurrency (exception|conflict|violation)|(expected|current|latest) (version|revision) (is |was )?\d+|(version|revision|sequence number|sync token) (\w+ ){0,2}(stale|too old)|cas mismatch|watch error|row was updated or deleted
          - (has|have) diverged|(changed|modified|updated) (in another|on the server|on disk|remotely|elsewhere|in the meantime)
      - status: 412
    message: It has changed since you read it.
    retryable: false
    action: reread
    next_actions:
      - First call a different tool, one that gets the current version.
      - Then apply your change to that version.
    do_not: ["Resend the old version, or force the write.", Say that the change was saved.]
    examples:
      - result: "409 Conflict: the object has been modified; please apply your changes to the latest version"
      - {result: "Error: version must be an integer", matches: false}

  - code: CONFLICT_EXPIRED
    match:
      - words:
          - (offer|quote|fare|price|rate|hold|reservation|cart|link|coupon|code|cursor|token|session|invitation|url) (\w+ ){0,4}(expired|no longer valid)
          - expired (offer|quote|fare|hold|link|coupon|cursor)|(price|fare) (has )?changed|(offer|fare|rate) (\w+ ){0,3}no longer available
      - {words: expired, guess: true}
    message: What this call refers to has expired.
    retryable: false
    action: refresh
    next_actions:
      - First call a different tool, the one that searches for or issues these, to get a fresh one.
      - If the price or terms changed, ask the user before you go on.
    do_not: ["Reuse the expired one, or quote its terms as current."]
    autonomous:
      next_actions: ["First call a different tool, the one that searches for or issues these, to get a fresh one.", "If the price or terms changed, commit to nothing and report the change."]
    examples:
      - result: {error: "Quote Q-19 expired at 14:05"}
      - {result: "Error: the access token expired", matches: false}

  - code: CONFLICT_UNAVAILABLE
    match:
      words:
        - sold out|out of stock|fully booked|already (been )?(booked|reserved)|no (availability|vacancy)|(not enough|insufficient|no more) (seats|stock|inventory|rooms|tickets)
        - (seat|slot|room|flight|item|table|product) (\w+ ){0,3}(not available|unavailable|no longer available|occupied)|(overlaps|clashes|collides) (with )?(an )?(existing|another|your)
        - only \d+ (\w+ ){0,5}(left|in stock)|waitlist (is )?closed|(coupon|promo\w*|voucher) (\w+ ){1,5}(usage|redemption) limit
        - (event|class|session|course|flight|room|slot|waitlist) (\w+ )?is (\w+ )?full|no (seats|rooms|tickets|slots|tables) (are )?(left|available|remaining)|double book\w*|exceeds (\w+ ){0,2}(stock|inventory)|(scheduling|booking|calendar) conflict
    message: That choice is not available.
    retryable: false
    action: choose_another
    next_actions: ["Look up what is available, and ask the user to choose."]
    do_not: ["Send the same choice again, or say that it is reserved."]
    autonomous:
      next_actions: ["Look up what is available. Take an option only if it meets the task's terms, and say what changed."]
    examples:
      - result: "Error: the 09:30 slot is no longer available"
      - {result: "Error: service unavailable", matches: false}

  - code: CONFLICT_PRECONDITION
    match:
      - status: [424, 428]
      - words:
          - failed precondition|precondition (failed|not met|required)|(invalid|illegal|incorrect|wrong|unexpected) (\w+ )?(state|transition)|invalid (\w+ ){1,4}state (fault|exception|error)|not in (an? |the )?(\w+ ){1,2}state
          - (must|need to|needs to|has to|have to|please) (\w+ ){1,7}first|must first|must be \w+ed before|before (you can|calling|it can be)|not been (read|initiali[sz]ed|verified|approved) yet|read it first
          - (cannot|could not|unable to) (\w+ ){1,7}(while|until|in (its|the) current (state|status)|(because|as) it (is|has)|that (has|contains|is)|with status|in status|has a status of)|non \w+ order cannot
          - (directory|bucket|folder) (\w+ ){0,5}not empty|enotempty|foreign key (constraint|violation)|dependency violation|not mergeable|cannot be merged|merge conflicts?|is archived|transaction is aborted
          - cannot \w+ (an? |the )?(completed|closed|cancell?ed|shipped|paid|archived|finali[sz]ed|merged|running|active) \w+|cannot be \w+ed (after|once)|cannot (delete|remove) (\w+ ){1,3}(with|that has)|transition (\w+ ){0,3}not (allowed|valid)|is still (running|in use|pending)
          - still (referenced|attached|in use|has|contains)|has (dependent|active|existing|attached) \w+|(deletion|termination) protection|(window|period|deadline) (\w+ ){0,2}(has )?(closed|passed|ended)|(window|period) (\w+ ){0,4}elapsed|not in a (state|status)|can no longer be|can only be \w+ed (when|while|if|from|after|before|once)|only (\w+ ){1,3}can be \w+ed|(state|status) does not (allow|permit)
          - must be (stopped|closed|paused|disabled|detached|empty|open|active|running|unlocked) (to|before)|would be overwritten|objects depend on|too late to|not (allowed|permitted|possible) while|(uncommitted|unsaved) changes|cannot (transition|be transitioned)|required (status checks?|reviews?|approvals?)
        unless: {words: illegal state exception|too (large|long|big)}
      - guess: true
        words:
          - (is|are|was|been) (currently |now )?(closed|locked|frozen|cancell?ed|finali[sz]ed|stopped|paused|in use|on hold|not (ready|running|active|open))|current (state|status)|not (yet )?ready
          - (is|are) in progress|is in (an? )?\w+ (status|state)|cannot (delete|remove) the (default|last|only|primary)|checked out|(has|have) (been )?(shipped|started|ended|departed|finished)|is not (an? |in )?(draft|pending|editable|refundable|cancell?able|eligible)|(not|cannot) (\w+ ){1,4}yet|no longer (open|active|editable|accept\w*)|cannot \w+ an? (un|non )\w+ed
        unless: [{status: 5xx}, {words: 'connection|socket|stream|server|service|client|pool|channel|request|task|operation|context|browser|loop|file'}]
      - {error_code: ["23503", P2003]}
    message: Something else has to happen before this call can work.
    reason: Waiting will not change that.
    retryable: false
    action: meet_precondition
    next_actions:
      - First call the tool for the step that detail names, if that step is part of your task.
      - Otherwise explain in your answer what is blocking it.
    do_not: ["Repeat the call before that step, or report it as done."]
    examples:
      - result: "Error: The address must be verified before a label can be printed."
      - {result: "Error: start must be before end", matches: false}

  - code: CONFLICT_STATE
    match:
      - status: 409
      - words: idempotency (error|key)
        unless: {words: required|missing|timed out|timeout}
      - {words: 'conflict(s|ing|ed)?|already|overlap(s|ping)?|konflikt|conflicto|conflito|conflit', guess: true}
    message: The request conflicts with the current state.
    retryable: false
    action: check_state
    next_actions: ["First call a different tool, one that gets the current state, and adjust the request to it."]
    do_not: ["Send the same call again, or report it as done."]
    examples:
      - result: Request failed with status code 409
      - {result: "Error: room 409 not found", matches: false}
