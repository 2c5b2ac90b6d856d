"""Who has a condition. Exclusions, labels, flags and care gaps all use this one definition.

    evidence     what each source shows of a condition, and since when
    status       the rule that makes it established or suspected
    outcomes     for the models: who is barred from a risk of onset, and who had an onset

The records have the columns of `contract.model.CONDITION_EVIDENCE`.
"""

from scoring.patient.conditions.outcomes import eligibility_of, onsets_of
from scoring.patient.conditions.status import conditions_of

__all__ = ["conditions_of", "eligibility_of", "onsets_of"]
