"""Reading the reporting views."""
