"""Guided lessons. Each module that defines a `LESSON` is one; the others are what they share."""
