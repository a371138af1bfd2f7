"""Keeping work: the project file, share links, and saves on the server."""
