"""The proxy and its admin port. All I/O that is not the ledger's happens here."""
