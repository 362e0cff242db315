"""rpms, by rpmbuild or gbs."""
