"""Which exams are examples, and what followed each."""
