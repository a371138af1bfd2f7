"""Model selection: cross-validating designs and penalties."""
