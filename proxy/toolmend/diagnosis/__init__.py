"""Whether a result is a failure, what it says, and what of it is safe to repeat."""
