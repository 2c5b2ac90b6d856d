"""Which index dates are examples, and whether a stroke followed each."""
