"""Fitting a model to rows: one driver, the losses, and one file per optimizer."""
