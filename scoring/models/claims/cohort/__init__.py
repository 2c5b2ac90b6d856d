"""Which index dates are examples, and whether the outcome followed each."""
