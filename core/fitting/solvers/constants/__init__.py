"""Fitting the constants of a formula, with or without starting values."""
