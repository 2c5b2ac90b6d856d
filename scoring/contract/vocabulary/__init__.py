"""The codes, units and names that records are written in."""
