"""A run's first look at a model's sources: what has changed, unless that looks like a fault."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

from scoring.contract.model import Step
from scoring.db.results import fingerprints
from scoring.db.results.fingerprints import Reusable
from scoring.db.sources.changes import Changes, find_changes, listing
from scoring.db.sources.inspection import days_behind
from scoring.db.sources.snapshot import Size, Snapshot
from scoring.db.sources.units import require_units_of
from scoring.jobs.nightly.shrinkage import count_input, guard, highest, recent_counts

# Keys that clash change their subjects, so where few changed, few records were lost that way.
_FEW_CHANGED = 0.05
T = TypeVar("T")


@dataclass(frozen=True)
class Survey:
    changes: Changes
    # By source.
    sizes: dict[str, Size]
    # How much is usable now, and the most that has been of late.
    counts: dict[str, int]
    high_point: dict[str, int]
    # Of a standby that holds the sources, and may have been cut off.
    days_behind: int


class Passes:
    """What a night's passes over the sources found, so that a later step need not repeat one.

    A change that comes between two steps then waits for the next run, as a late commit does. A
    reload that begins between them is caught by the batches, which find fewer records than listed.
    """

    def __init__(self) -> None:
        self._found: dict[Hashable, Any] = {}
        # A model that has scored everyone tonight, and so has just hashed all that it reads.
        self.scored_afresh: Step | None = None

    def once(self, key: Hashable, read_source: Callable[[], T]) -> T:
        if key not in self._found:
            self._found[key] = read_source()
        return cast(T, self._found[key])


def survey_sources(
    sources: Snapshot,
    model: Step,
    reusable: Reusable,
    accept_loss: bool,
    load_libraries: Callable[[], object],
    passes: Passes,
) -> Survey:
    """`load_libraries` is called once scoring looks likely, so they load while Postgres works."""
    subjects = model.subjects.name
    any_reusable = fingerprints.any_reusable(sources.connection, model, reusable)
    recent = [] if accept_loss else recent_counts(sources, model.name)
    last_counts = recent[-1] if recent else {}
    high_point = highest(recent)

    sizes = {
        read.source.name: passes.once((Size, read), partial(sources.size, read))
        for read in model.guarded_inputs
    }
    counts = {source: size.rows for source, size in sizes.items()}
    guard(high_point, counts)
    resized = any(last_counts.get(source) != rows for source, rows in counts.items())
    if counts[subjects] and (resized or not any_reusable):
        load_libraries()

    changes = _changes(sources, model, reusable, any_reusable, passes)
    changed = changes.subjects.height
    # Where no fingerprint changed, nothing that the model uses did.
    if changed or not recent:
        compare_keys = not recent or changed > _FEW_CHANGED * changes.stored
        for read in model.guarded_inputs:
            counted_before = frozenset(
                n for n in high_point if n.startswith(f"{read.source.name}.")
            )
            asked = (read, sizes[read.source.name], compare_keys, counted_before)
            counts |= passes.once((count_input, *asked), partial(count_input, sources, *asked))
    if changes.rescored:
        # Before the guard, to which a column in another unit is only one that was lost.
        for read in model.inputs:
            passes.once(
                (require_units_of, read),
                partial(require_units_of, sources, read, counts.get(read.source.name)),
            )
    guard(high_point, counts)
    if not accept_loss:
        guard({subjects: changes.stored}, {subjects: changes.stored - changes.withdrawn})
    # What was not counted tonight is as it was.
    return Survey(
        changes,
        sizes,
        counts=last_counts | counts,
        high_point=highest([high_point, counts]),
        days_behind=days_behind(sources.source_connection),
    )


def _changes(
    sources: Snapshot, model: Step, reusable: Reusable, any_reusable: bool, passes: Passes
) -> Changes:
    """No record is hashed if nothing can be reused, or if another step has just hashed it."""
    to_hash = set(model.inputs) if any_reusable else set()
    borrowed = None
    if (other := passes.scored_afresh) and to_hash.issuperset(other.inputs):
        to_hash -= set(other.inputs)
        borrowed = fingerprints.read_all(sources.connection, other)
    listed = {}
    for read in model.inputs:
        asked = (read, read in to_hash)
        list_source = partial(listing, sources, model, *asked)
        listed[read.source] = passes.once((listing, model.subjects, *asked), list_source)
    return find_changes(sources, model, reusable, listed, borrowed)
