"""Cell-cycle classes from each cell's DNA content."""
