"""What runs leave behind: scores, their history, and the record of each run."""
