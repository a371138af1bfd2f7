"""What the rows permit, and what they rule out."""
