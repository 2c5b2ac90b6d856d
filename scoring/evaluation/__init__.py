"""Calibration and metrics."""
