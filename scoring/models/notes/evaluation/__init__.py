"""`evaluate notes`: the detector beside its baselines, and the extractor beside the rules."""

from scoring.models.notes.evaluation.tables import evaluate

__all__ = ["evaluate"]
