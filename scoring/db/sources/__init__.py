"""The hospital's records: where they are, reading them, and finding what changed."""
