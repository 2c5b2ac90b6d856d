"""From a patient's claims to numbers. Training and scoring share all of this.

`definitions` says what a feature is, and `extraction` is the way in.
"""
