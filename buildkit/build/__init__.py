"""Compiling, testing and packaging variants."""
