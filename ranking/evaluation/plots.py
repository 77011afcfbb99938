"""Recall-precision curves, as in the first paper's figures, and the trend of a gain."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ranking.evaluation.report import Comparison

# A method looks the same in every plot, and its marker tells it apart without colour.
_LOOKS = {
    "blend": ("#0072b2", "o"),
    "irh": ("#d55e00", "s"),
    "irh1": ("#e69f00", "v"),
    "qgso": ("#009e73", "^"),
    "hosvd": ("#cc79a7", "D"),
    "rmtf": ("#56b4e9", "P"),
    "trending": ("#444444", "+"),
}
_FLOOR = ("#777777", "x")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "hyperlens",  # the same ids each time, so the same report gives the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_COLUMNS, _DATES = 3, 4


def curves(comparisons: Sequence[Comparison]) -> str:
    """An `<svg>` element with a plot for each comparison. It is also a whole SVG file."""
    columns = min(len(comparisons), _COLUMNS)
    rows = math.ceil(len(comparisons) / columns)
    with rc_context(_STYLE):
        figure = Figure(figsize=(5.2 * columns, 3.6 * rows), layout="constrained")
        for i, comparison in enumerate(comparisons):
            _draw(figure.add_subplot(rows, columns, i + 1), comparison)
        return _svg(figure)


def trend(rows: Sequence[Mapping[str, Any]]) -> str:
    """An `<svg>` element with one method's gain and its interval in each of some evaluations."""
    runs, colour = range(len(rows)), _LOOKS.get(rows[0]["method"], _FLOOR)[0]
    gain, low, high = ([row[key] for row in rows] for key in ("gain", "gain_low", "gain_high"))
    with rc_context(_STYLE):
        figure = Figure(figsize=(5.2, 3.6), layout="constrained")
        axes = figure.add_subplot()
        axes.fill_between(runs, low, high, color=colour, alpha=0.2, linewidth=0)
        axes.plot(runs, gain, color=colour, marker="o", markersize=4)
        axes.axhline(0, color=_FLOOR[0], linestyle="--")
        ticks = runs[:: math.ceil(len(rows) / _DATES)]
        axes.set_xticks(ticks, [rows[run]["at"][:10] for run in ticks])
        axes.set_title(f"Trend of {rows[0]['method']}'s gain over the floor", loc="left")
        return _svg(figure)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return text.getvalue()[text.getvalue().index("<svg") :]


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
