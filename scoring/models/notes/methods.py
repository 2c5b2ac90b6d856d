"""How large the networks are under each `--method`."""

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
    # The paper's own detector and, with enough corrected notes, its own tagger.
    as_published: bool = False


METHODS = {
    "default": Sizes(),
    "paper": Sizes(
        embedding=100,
        tagger=256,
        detector=256,
        whole_text=True,
        notes_per_step=10,
        as_published=True,
    ),
}
