"""From the config to a Project, with every default filled in and every name checked."""
