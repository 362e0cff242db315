"""What is reused between runs, and the evidence on which it is."""
