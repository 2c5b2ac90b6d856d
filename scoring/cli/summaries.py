"""What training and runs did, for a person to read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scoring.cli.terminal import complain, notify, say, show_table

if TYPE_CHECKING:
    from scoring.db.registry import Version
    from scoring.db.runs import Run
    from scoring.jobs.each import Summary


def show_training(summary: Summary[Version]) -> None:
    if summary.done:
        _show_metrics(summary.done)
    for version in summary.done:
        for outcome, reason in version.card.untrained.items():
            say(f"{version.model_version} does not score {outcome}. {reason}")
    show_left_out(summary)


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


def show_runs(summary: Summary[Run]) -> None:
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
    for run in summary.done:
        for remark, count in run.remarks.items():
            notify(f"{run.model}: {remark}: {count:,}.")
        if run.shifts:
            listed = "; ".join(shift.describe() for shift in run.shifts[:3])
            notify(
                f"{run.model}: these patients are unlike the training data, so their scores are "
                f"less sure. The largest differences: {listed}."
            )
        if run.orphans:
            notify(
                f"{run.model}: records set aside because their patient is not in patients: "
                f"{run.orphans:,}. Import those patients."
            )
    show_left_out(summary)


def show_left_out(summary: Summary[Any], notices: bool = False) -> None:
    """With `notices`, standard output is left to the results."""
    for model, reason in summary.skipped.items():
        (notify if notices else say)(f"Skipped {model}. {reason}")
    for model, reason in summary.failed.items():
        complain(f"{model}: {reason}")
    if not summary.done and not summary.failed:
        complain("Every model was skipped, so nothing was done.")
