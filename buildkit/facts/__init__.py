"""Facts about architectures, distros, folders and tools, as data."""
