"""The choices in which our model differs from the paper's."""

from pydantic import BaseModel


class Hyperparameters(BaseModel, frozen=True):
    # How many features each network selects.
    features: int = 300
    # The width of each hidden layer.
    hidden: int = 64
    # Logarithms of counts and costs, or one costly stay presses everyone else against zero.
    logarithms: bool = True
    # The paper reads outpatient claims and their prescriptions alone, and takes its index dates
    # from outpatient visits.
    inpatient: bool = True
    # Conditions, medications and readings too, with index dates from every year, and a linear
    # part beside the network. The paper has claims, one year and the network.
    whole_record: bool = True
    # One network for each training fold, with their logits averaged.
    members: int = 4
    # A new undersample at every step, so that in time all of the stroke-free are seen.
    resampled: bool = True
    weight_decay: float = 1e-3


BY_METHOD = {
    "default": Hyperparameters(),
    "paper": Hyperparameters(
        hidden=300,
        logarithms=False,
        inpatient=False,
        whole_record=False,
        members=1,
        resampled=False,
        weight_decay=0,
    ),
}
