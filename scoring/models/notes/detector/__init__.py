"""RFAB, the network that tells whether a note shows cardiovascular disease. Start at `network`.

inputs     a batch of notes and their mentions, as tensors
network    the detector
training   training and calibrating it, or any baseline network
passages   the passages that a probability rests on
"""
