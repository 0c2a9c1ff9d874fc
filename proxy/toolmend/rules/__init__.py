"""Rules: their format, loading, matching and catalogue."""
