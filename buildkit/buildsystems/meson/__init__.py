"""meson."""
