"""toolmend turns failed tool results into directives that an agent can act on."""
