"""`init`: a first config, from what meson knows about a project."""
