rules:
  - code: PAYMENT_DECLINED
    match:
      - words:
          - (card|payment|charge|transaction|payment method|instrument) (\w+ ){0,3}(declined|refused|denied)|declined to process|card (error|exception)|do not hono(u)?r|generic decline|decline (\w+ ){0,2}card|declined by (the )?(\w+ )?(bank|issuer)
          - insufficient funds|not sufficient funds|expired card|card (has |is )?expired|(stolen|lost|pickup|restricted|blocked) card
          - (incorrect|invalid) (cvc|cvv)|(cvc|cvv|security code) (\w+ ){0,2}(declined|incorrect|invalid|failure|failed)|card number is incorrect
          - (card|payment) (\w+ ){0,2}rejected by|^(error )?payment failed$
          - (card|payment|transaction) (\w+ ){0,3}requires (\w+ )?(authentication|action)|3 ?d ?secure
          - (gift card|wallet) balance (\w+ ){0,2}is (not enough|too low|insufficient|less than)|not enough (balance|to (cover|pay))
          - cc rejected|authori[sz]ation (was )?declined|(issuer|bank|processor) ((has )?(declined|refused|rejected)|\w+ not (approve|authori[sz]e))|suspected fraud|fraudulent|card (\w+ ){0,2}(not support(ed)?|velocity|limit exceeded)|withdrawal (\w+ ){0,2}exceeded|avs (\w+ )?(mismatch|failure|failed|rejected)|(fondos|saldo|fonds) insuf\w+|(pago|tarjeta|pagamento|cartão|paiement|carte|zahlung|karte) (\S+ )?(rechazad|recusad|refus|abgelehnt)\S*
          - (funding (source|instrument)|debit|ach) (\w+ ){0,2}(declined|returned)|card (\w+ ){0,2}(lost|stolen|frozen|blocked)|exceeds (\w+ ){0,2}(balance|funds)|has no funds|insufficient (lamports|liquidity|margin|gas funds)|^(error )?declined?$|not permitted to cardholder|card (s )?expir\w+ (\w+ ){1,2}invalid|card (is )?over (its |the )?limit
      - {tool: "*{pay,charge,checkout,purchase,card}*", words: declined|refused|payment failed, unless: {words: connect\w*}}
      - guess: true
        words:
          - (card|payment|charge) (\w+ ){0,3}(failed|rejected|unsuccessful|not (be )?(processed|authori[sz]ed))
        unless: {status: 5xx}
    message: The payment was declined.
    retryable: false
    action: ask_user
    next_actions: ["Explain the reason to the user, and ask how they want to pay. This result is final."]
    do_not: ["Retry, or use another payment method or amount without the user's consent.", Say that it was paid.]
    autonomous:
      next_actions: ["Leave it unpaid, and report the decline and its reason."]
    examples:
      - result: {error: {type: card_error, decline_code: do_not_honor, message: The bank did not approve it.}}
      - {result: "Error: the invitation was declined", matches: false}

  - code: PAYMENT_REQUIRED
    match:
      - words:
          - payment required|(insufficient|not enough|not have enough|out of|no remaining|no more) (\w+ )?(credits?|balance|funds|buying power)
          - balance is too low|(balance|credits?) (is )?insufficient
          - payment method (is )?required|no (\w+ )?payment method|account is (overdue|in arrears)|not (included|available) (in|on) your (current )?plan
          - billing (\w+ ){0,3}(not (been )?(enabled|active)|disabled|required|inactive)|enable billing|past due|unpaid invoices?
          - (subscription|trial|plan) (has |is )?(expired|ended|inactive|required)|only available (\w+ ){1,2}(paid|premium|pro|enterprise)|upgrade (your plan|to a paid)|requires an? (paid|premium|active) (plan|subscription)
          - (subscription|billing account) (\w+ ){0,2}(lapsed|suspended|not active)|unpaid (bills?|balance)|non ?payment|plan does not (include|support|allow)|\S*(余额不足|欠费)\S*
          - (invoice|payment|bill) is (overdue|outstanding)|(requires|needs|upgrade to) (an? |the )?(\w+ ){1,2}(plan|subscription|tier)|(add|update) (a |your )?(\w+ )?(payment (method|details)|credit card|billing (details|information))
      - {status: 402, unless: {words: missing|invalid|already}}
      - {status: 402, guess: true}
      - guess: true
        words:
          - no active (subscription|plan)|(premium|paid) (endpoint|feature)|(outstanding|overdue) (balance|invoices?|payment)|top up
    message: The account needs payment, credit or a higher plan for this.
    retryable: false
    action: report
    next_actions: ["Explain in your answer what the account needs, and go on with what does not depend on it."]
    do_not: ["Retry, buy anything, or work around the charge.", Report this step as done.]
    examples:
      - result: "Error: Billing is not enabled for this project."
      - {result: "Error: order 402 not found", matches: false}
