"""The Optimize page's panels."""
