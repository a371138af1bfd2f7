"""The Workbench page's panels."""
