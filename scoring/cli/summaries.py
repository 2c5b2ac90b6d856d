"""What training and runs did, for a person to read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from scoring.cli.logs import log
from scoring.cli.terminal import complain, notify, say, show_table

if TYPE_CHECKING:
    from scoring.db.registry import Version
    from scoring.db.results.runs import Run
    from scoring.jobs.each import Summary


def show_training(summary: Summary[Version]) -> None:
    if summary.done:
        _show_metrics(summary.done)
    for version in summary.done:
        for outcome, reason in version.card.untrained.items():
            say(f"{version.model_version} does not score {outcome}. {reason}")
        for outcome, check in version.card.rate_checks.items():
            rates = check.in_words(version.card.options.horizon_years)
            say(f"{version.model_version}, {outcome}: {rates}")
        show_withheld(version)
    show_left_out(summary)


def show_withheld(version: Version) -> None:
    from scoring.evaluation.gate import withheld

    for outcome, fault in withheld(version.card).items():
        say(f"{version.model_version} will not serve {outcome}: it is {fault}.")


def show_versions(versions: list[Version]) -> None:
    rows = (
        (
            version.model_version,
            version.status,
            f"{version.trained_at.astimezone():%Y-%m-%d %H:%M}",
            ", ".join(f"{o} {m.auroc.value:.2f}" for o, m in version.card.metrics.items())
            or "none",
        )
        for version in versions
    )
    show_table(("version", "status", "trained", "test AUROC"), rows)


def _show_metrics(versions: list[Version]) -> None:
    rows: list[tuple[str, ...]] = []
    for version in versions:
        name = (version.model_version, version.status)
        rows += [
            (
                *name,
                outcome,
                "{:.2f} ({:.2f}-{:.2f})".format(*measured.auroc),
                f"{measured.predicted_rate:.1%}",
                f"{measured.observed_rate:.1%}",
            )
            for outcome, measured in version.card.metrics.items()
        ]
        rows += [(*name, outcome, "not trained") for outcome in version.card.untrained]
    columns = ("version", "status", "outcome", "test AUROC", "predicted", "observed")
    show_table(columns, rows, numeric=(False, False, False, False, True, True))


def show_runs(summary: Summary[Run], notices: bool = True) -> None:
    rows = [
        (
            run.run_id,
            run.model_version,
            *(f"{n:,}" for n in (run.scored, run.not_scored, run.unchanged, run.withdrawn)),
            f"{run.duration.total_seconds():.1f}",
        )
        for run in summary.done
    ]
    if rows:
        columns = ("run", "version", "scored", "not scored", "unchanged", "withdrawn", "seconds")
        show_table(columns, rows, numeric=[name != "version" for name in columns])
    if notices:
        for run in summary.done:
            for notice in _notices(run):
                notify(f"{run.model}: {notice}")
        show_left_out(summary)
    else:
        for model, reason in summary.skipped.items():
            say(f"Skipped {model}. {reason}")


def log_runs(summary: Summary[Run]) -> None:
    for run in summary.done:
        for notice in _notices(run):
            log("notice", "warning", model=run.model, run_id=run.run_id, message=notice)
        counts = {
            name: value
            for name, value in _as_json(run).items()
            if name not in ("remarks", "shifts")
        }
        log("finished", job="run", **counts)
    for model, reason in summary.skipped.items():
        log("skipped", job="run", model=model, message=reason)
    for model, reason in summary.failed.items():
        log("failed", "error", job="run", model=model, message=reason)


def runs_as_json(summary: Summary[Run]) -> dict[str, object]:
    runs = [_as_json(run) for run in summary.done]
    return {
        "exit_status": summary.exit_status,
        "runs": runs,
        "skipped": summary.skipped,
        "failed": summary.failed,
    }


def _as_json(run: Run) -> dict[str, Any]:
    fields = asdict(run)
    return fields | {"duration": round(run.duration.total_seconds(), 2)}


def _notices(run: Run) -> Iterator[str]:
    yield from (f"{remark}: {count:,}." for remark, count in run.remarks.items())
    if run.shifts:
        listed = "; ".join(shift.describe() for shift in run.shifts[:3])
        yield (
            "these patients are unlike the training data, so their scores are less sure. "
            f"The largest differences: {listed}."
        )
    if run.orphans:
        yield f"records set aside because their patient is not in patients: {run.orphans:,}."


def show_left_out(summary: Summary[Any], notices: bool = False) -> None:
    """With `notices`, standard output is left to the results."""
    for model, reason in summary.skipped.items():
        (notify if notices else say)(f"Skipped {model}. {reason}")
    for model, reason in summary.failed.items():
        complain(f"{model}: {reason}")
    if not summary.done and not summary.failed:
        complain("Every model was skipped, so nothing was done.")
