"""`toolmend run`: one command, behind a proxy that lives as long as it does."""
