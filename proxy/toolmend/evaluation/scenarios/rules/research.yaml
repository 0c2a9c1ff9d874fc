# What an operator knows about their own search and scraper, and nothing about any one task.
tools:
  - {name: [search_products, search_articles], searches: true}

rules:
  - code: SEARCH_EMPTY
    match: {tool: search_*, cause: NOT_FOUND_NO_RESULTS}
    message: The search found nothing.
    reason: Every word must match, so long queries fail.
    retryable: false
    flag: false
    next_actions: [Call the search again now with only the main noun of the query.]
    do_not: [Answer from memory.]
    examples:
      - {tool: search_products, result: "[]", flagged: false}
      - {tool: search_products, result: [Lamp], flagged: false, matches: false}

  - code: SCRAPE_FAILED
    match: {tool: scrape_product, words: blocked, arguments: {url: '/dp/(?P<product_id>\w+)'}}
    message: The shop blocks scrapers.
    retryable: false
    do_not: [Scrape this page again.]
    fallbacks:
      - {tool: search_web, arguments: {query: "{product_id} review"}}
    examples:
      - {tool: scrape_product, arguments: {url: shop.example.com/dp/B0X}, result: "Error: blocked"}
      - {tool: scrape_product, arguments: {url: shop.example.com/dp/B0X}, result: "Error: bad URL", matches: false}
