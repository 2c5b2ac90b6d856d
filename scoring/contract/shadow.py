"""A version on a silent trial: it scores like the active one, into shadow_risk and nowhere else."""

from scoring.contract.model import Model, Step


class Shadow(Step):
    """It reads what its model does. Its runs, lock and fingerprints go by the version's name."""

    def __init__(self, model: Model, version: str) -> None:
        self.name = version
        self.model = model
        self.subjects = model.subjects
        self.learns_from = model.learns_from
        self.inputs = model.inputs
