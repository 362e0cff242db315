"""The frozen types that carry a project through every stage."""
