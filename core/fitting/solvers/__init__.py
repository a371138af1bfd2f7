"""The optimizers, one to a file. The driver runs them all."""
