"""Running the jobs unattended."""
