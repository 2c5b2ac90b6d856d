"""What the models share.

In training: `seeding`, `census`, `folds`, `optimization`, `cross_validation`, `surrogate`,
`starters` and `card`. In scoring: `devices`, and `scores` for the rows that a model hands back.
"""
