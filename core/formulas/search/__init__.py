"""The search for a short formula."""
