"""One file for each command. Each imports its job when called, to keep start-up short."""
