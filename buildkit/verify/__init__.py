"""Checks of built packages, and what they need to look inside them."""
