"""The linear model.

terms          its inputs
priors         where it starts from
regression     fits and applies it
constraints    holds it to the known directions
"""
