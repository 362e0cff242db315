"""`init`: a first config, from a trial of the project's build."""
