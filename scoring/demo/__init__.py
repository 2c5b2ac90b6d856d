"""A seeded synthetic hospital whose true risks are known."""
