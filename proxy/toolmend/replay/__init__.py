"""Runs recorded requests through the engine, offline and in constant memory."""
