"""The choices in which our model differs from the paper's."""

from pydantic import BaseModel


class Design(BaseModel, frozen=True):
    features: int = 300
    hidden: int = 64
    # Logarithms of counts and costs, or one costly stay presses everyone else against zero.
    logarithms: bool = True
    # The paper reads outpatient claims and their prescriptions alone.
    inpatient: bool = True
    # One network for each training fold, with their logits averaged.
    members: int = 4
    # A new undersample at every step, so that in time all of the stroke-free are seen.
    resampled: bool = True
    weight_decay: float = 1e-3


DESIGNS = {
    "default": Design(),
    "paper": Design(
        hidden=300, logarithms=False, inpatient=False, members=1, resampled=False, weight_decay=0
    ),
}
