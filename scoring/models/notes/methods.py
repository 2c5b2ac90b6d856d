"""How large the networks are under each `--method`, and how fast the detector learns."""

from dataclasses import dataclass

from pydantic import BaseModel


class Sizes(BaseModel, frozen=True):
    """Stored with a version, to build its networks again."""

    embedding: int = 32
    # Units in each direction of a BiLSTM.
    tagger: int = 32
    detector: int = 24
    # The detector reads all of a note, or only the words around its mentions.
    whole_text: bool = False
    notes_per_step: int = 16


@dataclass(frozen=True)
class Method:
    sizes: Sizes
    detector_learning_rate: float


METHODS = {
    "default": Method(Sizes(), detector_learning_rate=4e-3),
    "paper": Method(
        Sizes(embedding=100, tagger=256, detector=256, whole_text=True, notes_per_step=10),
        detector_learning_rate=1e-3,
    ),
}
