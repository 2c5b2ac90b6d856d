"""What a patient's records say: diagnoses, age and follow-up. Frames in, frames out."""
