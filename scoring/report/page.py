"""The report: one HTML file that needs no network."""

from collections.abc import Mapping
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from scoring.contract.privacy import SMALLEST_CELL, rounded
from scoring.report.plots import plots_of


def render(content: Mapping[str, object]) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "count": _count,
        "rounded": rounded,
        "percent": _percent,
        "interval": _interval,
        "plots": plots_of,
    }
    template = (files(__package__) / "report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(content, smallest_cell=SMALLEST_CELL)


def _count(value: int | None) -> str:
    return "too few" if value is None else f"{value:,}"


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def _interval(value: float | None, low: float, high: float) -> str:
    return "" if value is None else f"{value:.2f} ({low:.2f}–{high:.2f})"
