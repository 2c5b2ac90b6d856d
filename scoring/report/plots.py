"""Small plots, as SVG to put in a page. None holds any text of a user's."""

from collections.abc import Mapping
from io import StringIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scoring.contract.validation import Comparison, Decision, Points, Validation

_INK = "#1f5f8b"
_FAINT = "#9aa5b1"
_GREY_TEXT = "#52606d"
# They differ in their dashes too, for a page that is printed in grey.
_LINES = ((_INK, "-"), ("#c2571a", "--"), ("#1a7340", "-."), ("#7b4ea3", ":"))
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 9,
    "font.family": "sans-serif",
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    # The same figures give the same file.
    "svg.hashsalt": "0",
}


def of_validation(validation: Validation, in_use: float) -> dict[str, str]:
    """By caption. `in_use` is the threshold from which patients are flagged."""
    if not validation.roc:
        return {}
    curve = validation.decision_curve
    with matplotlib.rc_context(_STYLE):
        found = {
            "ROC curve": _curve(validation.roc, "1 − specificity", "Sensitivity", diagonal=True),
            "Precision and recall": _curve(validation.precision_recall, "Recall", "Precision"),
            "Calibration": _calibration(validation),
            "Outcome rate by category": _rates(validation),
        }
        # An evaluation that an earlier release stored has no such curve.
        if curve:
            found |= {
                "Net benefit": _net_benefit_of(validation, in_use),
                "At each threshold": _by_threshold(curve, in_use),
                "Found, by share flagged": _gains(curve),
                "Where the risks lie": _distribution(curve, in_use),
            }
    return found


def of_comparison(found: Comparison, first: str, second: str) -> dict[str, str]:
    if not found.net_benefit[0]:
        return {}
    with matplotlib.rc_context(_STYLE):
        axes = _net_benefit(dict(zip((first, second), found.net_benefit, strict=True)))
        return {"Net benefit": _svg(axes)}


def _curve(points: Points, across: str, up: str, diagonal: bool = False) -> str:
    axes = _axes(across, up)
    if diagonal:
        _diagonal(axes, 1)
    axes.plot(*zip(*points, strict=True), color=_INK, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, None))
    return _svg(axes)


def _calibration(validation: Validation) -> str:
    axes = _axes("Predicted", "Observed")
    points = validation.calibration + [
        (at, rate.value) for at, rate in validation.smooth_calibration
    ]
    _diagonal(axes, 1.1 * max(map(max, points)))
    if validation.smooth_calibration:
        predicted, observed = zip(*validation.smooth_calibration, strict=True)
        rates, lows, highs = zip(*observed, strict=True)
        axes.fill_between(predicted, lows, highs, color=_INK, alpha=0.15, linewidth=0)
        axes.plot(predicted, rates, color=_INK)
    axes.plot(*zip(*validation.calibration, strict=True), "o", color=_INK, markersize=3)
    return _svg(axes)


def _rates(validation: Validation) -> str:
    axes = _axes("Category", "Observed")
    groups = [group for group in validation.groups if group.dimension == "category"]
    for at, group in enumerate(groups):
        # Older versions stored a rate beside a hidden count, which it would give back.
        if group.patients and (rate := group.observed):
            below = max(rate.value - rate.low, 0)
            above = max(rate.high - rate.value, 0)
            axes.bar(at, rate.value, color=_INK, yerr=[[below], [above]], ecolor=_FAINT, capsize=3)
        else:
            axes.text(at, 0, " too few", rotation=90, ha="center", va="bottom", color=_GREY_TEXT)
    axes.set_xticks(range(len(groups)), [group.name for group in groups])
    axes.set(xlim=(-0.6, len(groups) - 0.4), ylim=(0, None))
    return _svg(axes)


def _net_benefit_of(validation: Validation, in_use: float) -> str:
    curve = validation.decision_curve
    lines = {"this version": [(point.threshold, point.net_benefit or 0) for point in curve]}
    lines |= {baseline.name: baseline.net_benefit for baseline in validation.baselines}
    axes = _net_benefit(lines)
    # The share with the outcome, whatever the threshold.
    rate = curve[0].flagged * (curve[0].ppv or 0) / (curve[0].sensitivity or 1)
    thresholds = np.linspace(0, curve[-1].threshold, 60)
    everyone = rate - (1 - rate) * thresholds / (1 - thresholds)
    axes.plot(thresholds, 1000 * everyone, color=_FAINT, linewidth=1, label="treat all")
    axes.set_ylim(-150 * rate, 1150 * rate)
    axes.legend()
    _mark(axes, in_use)
    return _svg(axes)


def _net_benefit(lines: Mapping[str, Points]) -> Axes:
    axes = _axes("Threshold", "True positives per 1,000, net")
    _plot_lines(axes, {name: [(x, 1000 * y) for x, y in line] for name, line in lines.items()})
    axes.axhline(0, color="black", linewidth=0.8, label="treat none")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend()
    return axes


def _by_threshold(curve: list[Decision], in_use: float) -> str:
    axes = _axes("Threshold", "")
    names = {"sensitivity": "sensitivity", "specificity": "specificity", "PPV": "ppv"}
    lines = {
        words: [(point.threshold, getattr(point, name)) for point in curve]
        for words, name in (names | {"flagged": "flagged"}).items()
    }
    _plot_lines(axes, lines)
    axes.set_ylim(0, 1)
    axes.legend(loc="best")
    _mark(axes, in_use)
    return _svg(axes)


def _gains(curve: list[Decision]) -> str:
    points = [(point.flagged, point.sensitivity or 0) for point in curve]
    return _curve([(1, 1), *points, (0, 0)], "Flagged", "Sensitivity", diagonal=True)


def _distribution(curve: list[Decision], in_use: float) -> str:
    """The share that lies between each two thresholds."""
    # Narrower bins would show mostly chance.
    curve = curve[::3]
    axes = _axes("Predicted", "Share of each kind")
    thresholds = np.array([point.threshold for point in curve])
    middles = np.sqrt(thresholds[1:] * thresholds[:-1])
    below = {
        "with the outcome": [1 - (point.sensitivity or 0) for point in curve],
        "without it": [point.specificity or 0 for point in curve],
    }
    _plot_lines(
        axes, {name: list(zip(middles, np.diff(sums), strict=True)) for name, sums in below.items()}
    )
    axes.set(xscale="log", xlim=(thresholds[0], thresholds[-1]), ylim=(0, 1.3 * axes.get_ylim()[1]))
    axes.xaxis.set_major_formatter(_percent)
    axes.xaxis.set_minor_formatter("")
    axes.legend(loc="upper left")
    _mark(axes, in_use)
    return _svg(axes)


def _plot_lines(axes: Axes, lines: Mapping[str, Points]) -> None:
    for (name, points), (colour, dashes) in zip(lines.items(), _LINES, strict=False):
        axes.plot(*zip(*points, strict=True), color=colour, linestyle=dashes, label=name)
    axes.set_xlim(0, max(x for points in lines.values() for x, _ in points))


def _diagonal(axes: Axes, end: float) -> None:
    """Both axes end there, and a dashed line shows where they are equal."""
    axes.plot([0, end], [0, end], color=_FAINT, linestyle="--", linewidth=1)
    axes.set(xlim=(0, min(end, 1)), ylim=(0, min(end, 1)))


def _mark(axes: Axes, threshold: float) -> None:
    axes.axvline(threshold, color=_FAINT, linestyle=":", linewidth=1)


def _axes(across: str, up: str) -> Axes:
    figure = Figure(figsize=(3, 2.6))
    axes = figure.add_axes((0.22, 0.18, 0.72, 0.77), xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.xaxis.set_major_formatter(_percent)
    axes.yaxis.set_major_formatter(_percent)
    axes.locator_params(nbins=5)
    return axes


def _percent(value: float, place: float) -> str:
    return f"{100 * value:.3g}%"


def _svg(axes: Axes) -> str:
    figure = axes.get_figure(root=True)
    assert figure
    file = StringIO()
    no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(file, format="svg", metadata=no_metadata)
    document = file.getvalue()
    # Inside a page, it has no XML prolog.
    return document[document.index("<svg") :]
