"""The Table page's panels."""
