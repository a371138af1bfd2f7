"""Panels for models that were trained elsewhere."""
