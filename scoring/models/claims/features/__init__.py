"""From claim lines to the numbers that the network reads."""
