"""File formats: from bytes to a grid of cells, and the numbers in them."""
