rules:
  - code: SHIPMENT_HELD
    match: {tool: ship_order, text: customs hold}
    message: Customs is holding the shipment.
    retryable: false
    next_actions: [Tell the user that the order ships once customs releases it.]
    examples:
      - {tool: ship_order, result: "Error: pallet 4471 is under customs hold"}
