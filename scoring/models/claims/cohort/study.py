"""The datasets of a whole site, drawn from one batch of its patients at a time."""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

from scoring.contract.batches import batches_of, count_batches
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

    def __init__(self, records: Records, options: TrainingOptions) -> None:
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

        parts = [drawn(self._first or self._population(next(batches_of(self._records))))]
        if self._batches == 1:
            return parts[0]
        self._first = None
        parts += map(drawn, map(self._population, batches_of(self._records, start=1)))
        return {name: Dataset.stacked([part.pop(name) for part in parts]) for name in [*parts[0]]}

    def _population(self, batch: Records) -> Population:
        share = 1 / self._batches
        return Population.of(batch, self.options, share, self.timeline, self.washouts)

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
