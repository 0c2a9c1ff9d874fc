rules:
  - code: AUTH_TOKEN_EXPIRED
    match:
      words:
        - (token|jwt|session|credentials?|signature|login|api key|authori[sz]ation|(gss|kerberos|krb5) .*ticket) (\w+ ){0,5}(expired|revoked)
        - expired (\w+ )?(token|jwt|session|credentials?|signature|api key)|invalid grant|invalid session id|(log|sign) ?in again|re ?authenticate
        - token (is )?(too old|no longer valid)|session (has )?(timed out|ended|is invalid)|(token|sesi\S+|sess\S+|sitzung|jeton) (\S+ )?(expirad[oa]|expiré\S*|abgelaufen|caducad[oa])|\S*(登录|token|令牌)已?(过期|失效)\S*
      unless: {words: (page|sync|cursor|pagination|continuation|next|offer|quote) token|checkout session|time ?out expired}
    message: The tool's sign-in has expired.
    retryable: false
    action: reauthenticate
    next_actions:
      - First call the tool that refreshes the token or sign-in.
      - If there is none, ask the user to sign in again.
    do_not: [Retry before it is renewed., Say that the data does not exist.]
    autonomous:
      next_actions: [First call the tool that refreshes the token or sign-in., "If there is none, report that a new sign-in is needed."]
    examples:
      - result: "jwt.exceptions.ExpiredSignatureError: Signature has expired"
      - {result: "Error: the page token has expired", matches: false}

  - code: AUTH_BAD_CREDENTIALS
    match:
      - words:
          - (invalid|incorrect|bad|wrong|missing|no|no valid|unknown|malformed) (\w+ ){0,2}(api ?key|credentials?|(access|auth|bearer|api|oauth|security) token|access key( id)?|auth|authentication|authori[sz]ation header|client secret)
          - (api ?key|credentials?|(access|auth|bearer|api|security) token|access key id) (\w+ ){0,5}(invalid|incorrect|missing|not valid|not (set|found|provided|configured)|required|does not exist)
          - (authentication|login|logon|auth) (\w+ )?(failed|failure|required)|(authentication|login|auth) (error|exception)|failed to authenticate|(could not|cannot|unable to) (be )?authenticated?
          - unauthenticated|not (authenticated|authed|logged in|signed in)|requires authentication|(locate|load|find|validate|determine) credentials
          - (token|jwt) (is )?(invalid|not valid|malformed)|json web token error|invalid (login|jwt)|api key (\w+ ){0,2}(disabled|deactivated|deleted)|(must be|please) (logged|signed|log|sign) in|refresh error
          - (invalid|incorrect|wrong) (user ?name (or |and )?)?password|password not accepted|signature does not match|invalid client|invalid oauth|invalid token (provided|supplied|specified)|^(error |eapi )?invalid (token|key$|signature)|noauth|wrongpass|using password (yes|no)|permission denied publickey
          - aadsts\d+|unrecogni[sz]ed client|(invalid|bad|wrong) (app ?(id|key)|consumer key|subscription key|license key|secret key)|signature (verification failed|mismatch)|(user ?name|password) (is |was )?(incorrect|invalid|wrong)|no password supplied|no pg hba|not provide an api key|no auth|authentication (\w+ )?unsuccessful|(need|have) to (log|sign) in
          - could not read (username|password)|login incorrect|wrong token|(audience|issuer) (claim )?(mismatch|invalid)|csrf|host key verification|(token|secret|password) (is )?not (set|provided|configured)|(log|sign) in to (confirm|continue|view|access)
          - (credenciales|credenciais|identifiants) (\S+ )?(inv|incorrect)\S+|nicht (angemeldet|authentifiziert)|\S*(未登录|认证失败|鉴权失败|認証に失敗|認証エラー|не авторизован)\S*
        unless: {words: (page|sync|cursor|pagination|continuation|next) token|connection refused|econnrefused}
      - {status: 401, unless: {words: 'permissions?|scopes?|forbidden|not allowed'}}
      - {words: 'unauthori[sz]ed', unless: [{status: 403}, {words: 'permissions?|scopes?|unauthori[sz]ed (access|operation)'}]}
      - guess: true
        words:
          - authenticat(e|ed|ion)|credentials?|api key|(access|bearer|refresh) token|oauth2?
        unless: [{status: [404, 5xx]}, {words: 'timeout|unavailable|connect\w*|internal|oauth exception'}]
    message: The service did not accept the tool's credentials.
    reason: They are missing or wrong, and the arguments are not the cause.
    retryable: false
    action: fix_credentials
    next_actions: [Explain in your answer that the credentials for this service need to be set or replaced. This result is final.]
    do_not: ["Retry, guess credentials, or look for others.", Say that the data does not exist.]
    examples:
      - result: {ok: false, error: invalid_auth}
      - {result: "SyntaxError: invalid syntax near token 401", matches: false}

  - code: AUTH_PERMISSION_DENIED
    match:
      - status: [401, 403, 407, 451]
        unless: {words: 'already|previously published|duplicate|451 (b )?4 \d'}  # SMTP has a 451 too
      - words:
          - (permission|access|authori[sz]ation) (\w+ )?denied|(permission|authori[sz]ation) (\w+ )?(error|exception|failed)|forbidden($| (error|exception|you|access|the|for|by|user|request|to))|(is|are|\d+|rest|code) forbidden|not (authori[sz]ed|accessible by)|unauthori[sz]ed|eacces|eperm|operation not permitted
          - (insufficient|missing|lacks?|no|not have|requires?|required) (\w+ ){0,3}(permissions?|privileges?|scopes?|access|rights)|(must|should|need to) (be (an? |the )?(admin\w*|owner)|have admin)
          - (command|user) denied|denied (to|for) user|you are not allowed|only (\w+ ){1,3}(are allowed|is allowed|are permitted) to|only (\w+ ){0,2}(admin\w*|owners?|managers?) (can|may)|not in channel|not a member|restricted action|row level security|acceso denegado|no autorizado|non autoris\S+|não autorizado|nicht autorisiert|keine berechtigung|acc(è|e)s refus\S+|zugriff verweigert|acesso negado
          - not (been )?granted|requires (\w+ ){1,3}role|(is|are) not (white|allow)listed|not (in|on) the (white|allow) ?list|(user|role|account|key|app) (\w+ ){0,2}is not (allowed|permitted) to
          - api (\w+ ){0,8}(not (been )?(enabled|used|activated)|is disabled)|(unverified|not verified|verified) (sender|domain)|(domain|sender|address) is not verified
          - account (\w+ ){0,2}(suspended|disabled|deactivated|inactive|locked)|outside (of )?(the )?(allowed|workspace|sandbox)|read ?only (file system|transaction|database|replica|mode)
          - (blocked|denied|prohibited|disallowed|prevented|restricted) by (\w+ ){0,3}(policy|policies|firewall|rules?|admin\w*)|explicit deny|protected branch|security (exception|error)|noperm|(ip|ip address) (\w+ ){0,5}(not allowed|blocked|banned)|not (available|supported) in your (country|region)|(mfa|2fa|two factor|sso|saml) (\w+ )?(required|enforcement)|consent required|not entitled|bot was (blocked|kicked)
          - only (the|an?|its) (\w+ ){1,2}(can|may) (modify|edit|delete|change|view|access|approve|cancel|do|perform)|(needs|requires) (\w+ )?(admin\w*|owner|root|elevat\w+)|not subscribed to this|not allowed token|(is|are|been) banned|escapes the (\w+ )?(root|workspace|sandbox)|path traversal|(video|profile|account|repository|channel) is private|you (cannot|may not) (access|view|see)
          - permiso denegado|sin permisos?|sem permissão|accesso negato|\S*(权限不足|没有权限|无权|権限がありません|доступ запрещ|недостаточно прав)\S*
        unless: {words: 'not (exist|found) or|extra (inputs|forbidden)|duplicate|previously published|by another process'}
      - {words: 'forbidden|denied|restricted|permissions?|privileges?|unauthori[sz]ed|(no|not have) authority', unless: {words: 'duplicate|previously published|(invalid|unknown) permission'}, guess: true}
    message: This account is not allowed to do that.
    retryable: false
    action: request_access
    next_actions: ["Explain in your answer which access is missing, and go on with what does not need it. This result is final."]
    do_not: ["Retry, or reach the same thing another way.", "Say that it does not exist, or that it was done."]
    examples:
      - result: "AccessDeniedException: role/reader is not authorized to perform kms:Decrypt"
      - {result: "Error: the board does not exist or you have no permission to view it", matches: false}
