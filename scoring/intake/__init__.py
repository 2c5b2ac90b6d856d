"""Files, read into frames that fit the source tables."""
