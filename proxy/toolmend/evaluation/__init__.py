"""Runs a model through simulated tasks, with and without toolmend, and judges what it did."""
