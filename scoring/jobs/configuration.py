"""The settings that a command starts with, held against the outcomes that the models declare."""

from scoring import settings
from scoring.models import MODELS


def load_settings(**options: object) -> settings.Settings:
    """A command's options override the settings, unless they are None."""
    loaded = settings.load_settings(**options)
    outcomes = [outcome for model in MODELS.values() for outcome in model.outcomes]
    settings.check_outcome_settings(loaded, outcomes)
    return loaded
