"""Making, judging and choosing model versions."""
