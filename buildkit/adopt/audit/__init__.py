"""Finds where hand-written packaging contradicts itself, and where its formats differ."""
