"""What the pages share: session state, the shell and widgets."""
