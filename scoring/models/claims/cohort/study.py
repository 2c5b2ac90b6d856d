"""The datasets of a whole site, drawn from one batch of its patients at a time."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from scoring.contract.batches import batches_of, count_batches, until_enough
from scoring.contract.frames import Records
from scoring.contract.outcomes import Outcome
from scoring.contract.version import TrainingOptions
from scoring.errors import NotReady
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.cohort.enrolment import Enrolment
from scoring.models.claims.cohort.population import Population
from scoring.models.common.census import require_outcomes

# Gives some sets of examples, each under a name.
Draw = Callable[[Population], Mapping[str, pl.DataFrame]]


class Study:
    """The first batch settles the timeline and the washouts, so that every batch has the same."""

    def __init__(
        self, records: Records, options: TrainingOptions, most_examples: float = math.inf
    ) -> None:
        """Once it has `most_examples`, it reads no further batch."""
        self._most_examples = most_examples
        self._records = records
        self._batches = count_batches(records)
        first = Population.of(next(batches_of(records)), options, share=1 / self._batches)
        self._first: Population | None = first
        self.options = options
        self.hyperparameters = first.hyperparameters
        self.outcomes = first.outcomes
        self.maps = first.maps
        self.timeline = first.timeline
        self.washouts = first.washouts
        # For the model's card.
        self.in_words = f"{first.timeline.in_words()} {first.observation.basis}"

    def datasets(self, draw: Draw, look_back_days: int) -> dict[str, Dataset]:
        """The examples that `draw` gives for each batch, put together by name."""

        def drawn(population: Population) -> dict[str, Dataset]:
            named = draw(population).items()
            return {name: population.dataset(rows, look_back_days) for name, rows in named}

        def count_examples(part: dict[str, Dataset]) -> int:
            return sum(one.examples.height for one in part.values())

        parts = until_enough(map(drawn, self._populations()), count_examples, self._most_examples)
        if len(parts) == 1:
            return parts[0]
        return {name: Dataset.stacked([part.pop(name) for part in parts]) for name in [*parts[0]]}

    def _populations(self) -> Iterator[Population]:
        """A small site's one population is kept. A large site's are made anew for each pass."""
        is_first_kept = self._first is not None
        if self._first:
            yield self._first
        if self._batches > 1:
            self._first = None
        like_the_first = partial(
            Population.of,
            options=self.options,
            share=1 / self._batches,
            timeline=self.timeline,
            washouts=self.washouts,
        )
        yield from map(like_the_first, batches_of(self._records, start=int(is_first_kept)))

    def require_enough(
        self, outcome: Outcome, examples: pl.DataFrame, periods: Sequence[Enrolment], years: int
    ) -> None:
        try:
            require_outcomes(examples, f"{outcome.wording} within {years} years of a record")
        except NotReady as error:
            raise NotReady(
                f"{error} Records from {Enrolment.spanning(periods)} were followed. "
                "Import more years, or try another --horizon-years."
            ) from None
