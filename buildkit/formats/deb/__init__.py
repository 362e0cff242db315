"""debs, by dpkg-buildpackage and debhelper."""
