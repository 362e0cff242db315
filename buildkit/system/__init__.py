"""The machine: processes, files and the terminal."""
