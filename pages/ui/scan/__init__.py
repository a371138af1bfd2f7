"""The Scan page's panels."""
