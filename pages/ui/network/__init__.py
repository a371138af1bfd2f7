"""The Network page's panels."""
