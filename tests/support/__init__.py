"""Loopback servers and conversations that the tests share."""
