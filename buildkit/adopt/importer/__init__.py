"""Writes the config that says what hand-written packaging does."""
