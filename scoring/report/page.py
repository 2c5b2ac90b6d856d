"""The report: one HTML file that needs no network."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from scoring.contract.evidence import Estimate
from scoring.contract.privacy import SMALLEST_CELL, roughly, rounded


def render(content: Mapping[str, object]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": _count,
        "rounded": rounded,
        "roughly": roughly,
        "percent": _percent,
        "interval": _interval,
        "gap": _gap,
        "pair": _pair,
    }
    return environment.get_template("page.html").render(content, smallest_cell=SMALLEST_CELL)


def _count(value: int | None) -> str:
    return "too few" if value is None else f"{value:,}"


def _percent(value: float | None, decimals: int = 1) -> str:
    return "" if value is None else f"{value:.{decimals}%}"


def _interval(figure: Estimate | None, decimals: int = 2) -> str:
    return "{1:.{0}f} ({2:.{0}f}–{3:.{0}f})".format(decimals, *figure) if figure else ""


def _gap(difference: Estimate | None) -> str:
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(*difference) if difference else ""


def _pair(figures: tuple[float, float] | None) -> str:
    return "{:.2f}, {:.2f}".format(*figures) if figures else ""
