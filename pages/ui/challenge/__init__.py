"""The Challenge page's panels."""
