"""CDR-Detector: the encoder, its pre-training, and deep Q-learning."""
