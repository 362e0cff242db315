"""buildkit.toml as it was written."""
