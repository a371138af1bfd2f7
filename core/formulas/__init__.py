"""Reading a formula out of a model, rounding it honestly, and exporting it."""
