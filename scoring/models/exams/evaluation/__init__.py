"""The exams model beside its baselines."""
