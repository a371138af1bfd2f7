"""Tables: reading files, column roles, examples and generators."""
