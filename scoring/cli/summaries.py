"""What training and runs did, for a person to read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scoring.cli.terminal import complain, notify, say, show_table
from scoring.jobs.run_log import fields_of, notices_of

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
        for outcome in version.card.starters:
            say(f"{version.model_version}: {version.card.about_starter(outcome)}")
        for outcome, check in version.card.rate_checks.items():
            rates = check.in_words(version.card.options.horizon_years)
            say(f"{version.model_version}, {outcome}: {rates}")
        show_withheld(version)
    show_left_out(summary)


def show_withheld(version: Version) -> None:
    from scoring.evaluation.gate import withheld

    for outcome, fault in withheld(version.card).items():
        say(f"{version.model_version} will not serve {outcome}: it is {fault}.")


def _show_metrics(versions: list[Version]) -> None:
    rows: list[tuple[str, ...]] = []
    for version in versions:
        name = (version.model_version, version.status)
        for outcome in version.card.scored_outcomes:
            what = version.card.label_of(outcome)
            if measured := version.card.metrics.get(outcome):
                auroc = "{:.2f} ({:.2f}-{:.2f})".format(*measured.auroc)
                predicted = f"{measured.predicted_rate:.1%}"
                observed = f"{measured.observed_rate:.1%}"
                rows.append((*name, what, auroc, predicted, observed))
            else:
                rows.append((*name, what, "not tested here"))
        for outcome in version.card.untrained:
            rows.append((*name, outcome, "not trained"))
    columns = ("version", "status", "outcome", "test AUROC", "predicted", "observed")
    show_table(columns, rows, numeric=(False, False, False, False, True, True))


def show_runs(summary: Summary[Run], notices: bool = True) -> None:
    """Without `notices`, standard error is left to the log."""
    rows = []
    for run in summary.done:
        counts = (run.scored, run.not_scored, run.unchanged, run.withdrawn)
        seconds = f"{run.duration.total_seconds():.1f}"
        rows.append((run.run_id, run.model_version, *(f"{count:,}" for count in counts), seconds))
    if rows:
        columns = ("run", "version", "scored", "not scored", "unchanged", "withdrawn", "seconds")
        show_table(columns, rows, numeric=[name != "version" for name in columns])
    if record := summary.record:
        say(f"Conditions and care gaps: {record.scored:,} updated, {record.unchanged:,} unchanged.")
    if shadows := summary.shadows:
        for run in shadows.done:
            say(f"In shadow, {run.model}: {run.scored:,} scored, {run.unchanged:,} unchanged.")
        for version, reason in shadows.failed.items():
            say(f"The silent trial of {version} failed, which changed no live score. {reason}")
    if notices:
        for run in summary.done:
            for notice in notices_of(run):
                notify(f"{run.model}: {notice}")
        show_left_out(summary)
    else:
        for model, reason in summary.skipped.items():
            say(f"Skipped {model}. {reason}")


def runs_as_json(summary: Summary[Run]) -> dict[str, object]:
    runs = [fields_of(run) for run in summary.done]
    return {
        "exit_status": summary.exit_status,
        "runs": runs,
        "record": summary.record and fields_of(summary.record),
        "shadows": summary.shadows
        and {
            "runs": [fields_of(run) for run in summary.shadows.done],
            "failed": summary.shadows.failed,
        },
        "skipped": summary.skipped,
        "failed": summary.failed,
    }


def show_left_out(summary: Summary[Any], notices: bool = False) -> None:
    """With `notices`, standard output is left to the results."""
    tell = notify if notices else say
    for model, reason in summary.skipped.items():
        tell(f"Skipped {model}. {reason}")
    for model, reason in summary.failed.items():
        complain(f"{model}: {reason}")
    if not summary.did_something and not summary.failed:
        complain("Every model was skipped, so nothing was done.")
