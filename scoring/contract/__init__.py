"""What the layers agree on: source columns, code sets, results and model versions."""
