"""One module for each command of the command line, each with a `run(options)`."""
