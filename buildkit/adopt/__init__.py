"""Bringing an existing project to buildkit: init, audit and import."""
