"""From a dataset to a predictor. `fit` takes the steps in order, and each other file is a step."""
