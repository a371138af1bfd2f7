"""Forcing a curve, and finding what the data leaves open."""
