"""One night: find what changed, guard against a loss, and score it in batches."""
