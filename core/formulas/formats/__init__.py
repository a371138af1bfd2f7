"""Export formats: Python, Excel and Desmos."""
