"""One config to tested deb and rpm packages of a meson project."""
