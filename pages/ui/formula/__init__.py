"""The Formula page's panels."""
