"""Takes each variant from a frozen plan through its stages."""
