"""A seeded synthetic hospital whose true risks are known."""

from enum import StrEnum


class Habit(StrEnum):
    """How a hospital's records can differ from tidy ones. `habits.py` says what each does."""

    RECORDED_ONCE = "recorded-once"
    EXAMS_OF_THE_ILL = "exams-of-the-ill"
    OBSERVED_TO_LAST_EVENT = "observed-to-last-event"
    STRAY_DATES = "stray-dates"
    # These two change which tables the records come in. `hospital.py` applies them last.
    RESULTS_AS_OBSERVATIONS = "results-as-observations"
    NO_CLAIMS = "no-claims"
