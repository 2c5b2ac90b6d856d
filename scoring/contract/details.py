"""A detail: a table of what a model finds in its subjects, besides their scores."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Detail:
    """The scorer gives its rows in `Results.details`, each with the key of its subject.

    A subject's rows are replaced and withdrawn along with its scores. The table belongs to one
    model. It is declared in scoring/db/schema/details.py, and made by a migration.
    """

    table: str
    # The outcome whose scores the rows explain, if any. They are withheld when its scores are.
    explains: str | None = None
