"""Holds the install against the config, and each finished package against the install."""
