"""What the command line does and prints. Heavy libraries are imported only where needed."""
