"""A project on disk: its rendered files, its sources and its work folders."""
