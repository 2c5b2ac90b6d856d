"""What the models share: folds, early stopping, devices and the rows that they hand back."""
