"""Small plots, as SVG to put in a page. None holds any text of a user's."""

from io import StringIO
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scoring.contract.validation import Validation

_INK = "#1f5f8b"
_FAINT = "#9aa5b1"
_GREY_TEXT = "#52606d"
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 9,
    "font.family": "sans-serif",
    # The same figures give the same file.
    "svg.hashsalt": "0",
}


def plots_of(validation: Validation) -> dict[str, str]:
    """By caption."""
    if not validation.roc:
        return {}
    highest_rate = max(max(point) for point in validation.calibration)
    with matplotlib.rc_context(_STYLE):
        return {
            "ROC curve": _curve(validation.roc, "1 − specificity", "Sensitivity", diagonal=1),
            "Precision and recall": _curve(validation.precision_recall, "Recall", "Precision"),
            "Calibration": _curve(
                validation.calibration,
                "Predicted",
                "Observed",
                diagonal=1.1 * highest_rate,
            ),
            "Outcome rate by category": _rates(validation),
        }


def _curve(
    points: list[tuple[float, float]], across: str, up: str, diagonal: float | None = None
) -> str:
    """With `diagonal`, both axes end there, and a dashed line shows where they are equal."""
    axes = _axes(across, up)
    if diagonal:
        axes.plot([0, diagonal], [0, diagonal], color=_FAINT, linestyle="--", linewidth=1)
    axes.plot(*zip(*points, strict=True), color=_INK, marker="o", markersize=3, clip_on=False)
    axes.set(xlim=(0, diagonal or 1), ylim=(0, diagonal))
    axes.xaxis.set_major_formatter(_percent)
    axes.locator_params(nbins=5)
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


def _axes(across: str, up: str) -> Axes:
    figure = Figure(figsize=(3, 2.6))
    axes = figure.add_axes((0.22, 0.18, 0.72, 0.77), xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.yaxis.set_major_formatter(_percent)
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
