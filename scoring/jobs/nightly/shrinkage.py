"""The guard against a source that has lost much of what a model can use.

Each run counts rows and usable values, by names such as "visits" and "visits.bmi". It stops if
any count is far below its high point: the most that it has been in recent runs.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from sqlalchemy import Connection

from scoring.contract.inputs import Input
from scoring.contract.model import Model, Step
from scoring.contract.sources import VISITS
from scoring.db import registry
from scoring.db.connection import safe_errors
from scoring.db.results import fingerprints
from scoring.db.results.fingerprints import Reusable
from scoring.db.sources import high_points
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import Size, Snapshot, snapshot
from scoring.db.sources.usable import count_distinguishable, count_usable
from scoring.errors import NeedsConfirming, NightroundsError
from scoring.models import MODELS
from scoring.settings import Settings

LARGEST_LOSS = 0.2
# So that a small source can lose a few rows without anyone being asked.
FREE_LOSS = 10
_NAMED_LOSSES = 3
# In a source with more than so many rows, usable values are counted for one patient in so many.
# They are the same ones each night, so chance does not move the counts.
SAMPLES = {500_000: 16, 8_000_000: 256}


def is_large_loss(before: int, now: int) -> bool:
    """
    >>> is_large_loss(1000, 800), is_large_loss(1000, 799), is_large_loss(12, 2)
    (False, True, False)
    """
    return before - now > max(LARGEST_LOSS * before, FREE_LOSS)


def highest(history: Sequence[Mapping[str, int]]) -> dict[str, int]:
    """The high point of each count."""
    names = {name for counts in history for name in counts}
    return {name: max(counts.get(name, 0) for counts in history) for name in names}


def recent_counts(sources: Snapshot, reader: str) -> list[dict[str, int]]:
    """The oldest first. An earlier release counted OMOP's observations as visits."""
    recent = high_points.recent(sources.connection, reader)
    visits = sources.relations.get(VISITS)
    if not (visits and visits.from_omop):
        return recent
    return [counts if "observations" in counts else _as_observations(counts) for counts in recent]


def _as_observations(counts: dict[str, int]) -> dict[str, int]:
    others = {name: count for name, count in counts.items() if not name.startswith("visits")}
    return others | {"observations": counts.get("visits", 0)}


def guard(before: Mapping[str, int], now: Mapping[str, int]) -> None:
    fallen = [name for name in now if is_large_loss(before.get(name, 0), now[name])]
    if not fallen:
        return
    first, *others = fallen
    what = f"usable values of {first}" if "." in first else first
    named = others[:_NAMED_LOSSES]
    if unnamed := len(others) - len(named):
        named.append(f"{unnamed} more")
    likewise = f" (also {', '.join(named)})" if named else ""
    raise NeedsConfirming(
        f"{before[first] - now[first]:,} of {before[first]:,} {what} have vanished{likewise}, so "
        "the run stopped and withdrew nothing for it. If a reload is under way, run again when it "
        "ends. If they are meant to be gone, confirm with `nightrounds run --accept-loss`."
    )


def count_input(
    sources: Snapshot, read: Input, size: Size, compare_keys: bool, counted_before: Collection[str]
) -> dict[str, int]:
    """All that is guarded in one source. Comparing a site's keys is slow."""
    source = read.source
    name = source.name
    counts = {name: size.rows}
    if compare_keys and sources.relations[source].keyed:
        counts[f"{name} with a key of their own"] = count_distinguishable(sources, read)

    earlier = [one for one in counted_before if one.startswith(f"{name}.")]
    before = max((_one_in(one) for one in earlier), default=0)
    for_its_size = [one_in for rows, one_in in SAMPLES.items() if size.rows > rows]
    now = max(1, before, *for_its_size) if source.names_a_patient else 1
    # On the night that a source outgrows a sample, only that sample has earlier counts to meet.
    for one_in in {now, before or now}:
        usable = count_usable(sources, read, one_in)
        if one_in == 1 and source.names_a_patient and not read.needs:
            counts[f"{name} of known patients"] = usable[f"{name}.patient_id"] + size.waiting
        counts |= {one + _sample_name(one_in): count for one, count in usable.items()}
    return counts


def _sample_name(one_in: int) -> str:
    return f" of one patient in {one_in}" if one_in > 1 else ""


def _one_in(count_name: str) -> int:
    sampled = (n for n in SAMPLES.values() if count_name.endswith(_sample_name(n)))
    return next(sampled, 1)


def count_inputs(
    sources: Snapshot, model: Step, compare_keys: bool, counted_before: Collection[str] = ()
) -> dict[str, int]:
    counts: dict[str, int] = {}
    for read in model.guarded_inputs:
        counts |= count_input(sources, read, sources.size(read), compare_keys, counted_before)
    return counts


def count_after_upgrade(connection: Connection, settings: Settings) -> None:
    """Earlier releases counted rows alone, so the next run has no columns to compare with."""
    for model in MODELS.values():
        if not _has_results(connection, model):
            continue
        # A source that cannot be read must not fail a migration. The next run names the fault.
        with suppress(NightroundsError), safe_errors():
            relations = Relations(connection, settings)
            with snapshot(relations, model.sources, settings.today()) as sources:
                counts = count_inputs(sources, model, compare_keys=True)
            with connection.begin():
                high_points.remember(connection, model.name, counts)


def _has_results(connection: Connection, model: Model) -> bool:
    with connection.begin():
        active = registry.active(connection, model)
        if active is None:
            return False
        return fingerprints.any_reusable(connection, model, Reusable(active.model_version))
