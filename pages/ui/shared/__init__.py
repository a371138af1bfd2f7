"""What the pages share: session state, the shell, plots and widgets."""
