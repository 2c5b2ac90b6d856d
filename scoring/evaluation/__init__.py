"""Statistics that any model can use.

metrics       how well probabilities match outcomes, with intervals
groups        the same by subgroup, with small groups hidden
curves        the ROC, precision-recall and calibration curves
gate          whether the figures allow an outcome to be served
drift         whether a run's subjects are like those of training
calibration   Platt scaling
logistic      logistic regression
"""
