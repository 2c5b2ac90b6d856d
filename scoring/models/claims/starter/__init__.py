"""What scores stroke where a site has too few strokes to train on."""
