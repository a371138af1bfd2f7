"""The dashboard's pages. Every other top-level file here is a page."""
