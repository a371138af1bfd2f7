"""What the Scan and Challenge pages find in a project, and the sentences that tell of it."""
