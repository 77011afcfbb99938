"""Recall-precision curves, as in the first paper's figures."""

import io
import math
from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ranking.evaluation.report import Comparison

# A method looks the same in every plot, and its marker tells it apart without colour.
_LOOKS = {
    "blend": ("#1f83c9", "o"),
    "irh": ("#d55e00", "s"),
    "irh1": ("#e69f00", "v"),
    "qgso": ("#009e73", "^"),
    "hosvd": ("#cc79a7", "D"),
    "rmtf": ("#56b4e9", "P"),
    "trending": ("#9467bd", "+"),
}
_FLOOR = ("#888888", "x")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "hyperlens",  # the same ids each time, so the same report gives the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_COLUMNS = 3
# Matplotlib writes each colour into a style attribute, so a rule can pick it out.
_DARK = """<style>@media (prefers-color-scheme: dark) {
[style*="fill: #ffffff"] { fill: #1c212b !important }
[style*="stroke: #000000"] { stroke: #a3abbb !important }
text { fill: #e8eaf0 }
}</style>"""


def curves(comparisons: Sequence[Comparison]) -> str:
    """An `<svg>` element with a plot for each comparison. It is also a whole SVG file."""
    columns = min(len(comparisons), _COLUMNS)
    rows = math.ceil(len(comparisons) / columns)
    with rc_context(_STYLE):
        figure = Figure(figsize=(5.2 * columns, 3.6 * rows), layout="constrained")
        for i, comparison in enumerate(comparisons):
            _draw(figure.add_subplot(rows, columns, i + 1), comparison)
        return _svg(figure)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    svg = text.getvalue()[text.getvalue().index("<svg") :]
    return svg.replace("<defs>", f"<defs>{_DARK}", 1)


def _draw(axes: Axes, comparison: Comparison) -> None:
    for outcome in comparison.outcomes:
        colour, marker = _LOOKS.get(outcome.method, _FLOOR)
        axes.plot(
            outcome.recall,
            outcome.precision,
            color=colour,
            marker=marker,
            markersize=4,
            markevery=max(len(outcome.recall) // 10, 1),
            linestyle="--" if outcome.method == comparison.floor else "-",
            label=_label(comparison.protocol, outcome.method),
        )
    length = len(comparison.outcomes[0].recall)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, None), ylim=(0, None))
    axes.set_title(f"{comparison.protocol}: lists of 1 to {length}", loc="left")
    axes.grid(alpha=0.25)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _label(protocol: str, method: str) -> str:
    """The name that the papers use."""
    if method in ("blend", "trending") or method not in _LOOKS:
        return method
    return f"Geo-{method.upper()}" if protocol == "geo" else method.upper()
