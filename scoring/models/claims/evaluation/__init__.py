"""The claims model beside its baselines."""
