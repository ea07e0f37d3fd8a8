"""Line charts as SVG."""

import base64
import io
from collections.abc import Mapping, Sequence

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

_STYLES = ("-", "--", ":", "-.")


def line_chart(lines: Mapping[str, Mapping[float, float]], names: Sequence[str], x: str, y: str) -> str | None:
    """A data URL, or None if it is empty. A line's look follows its place in `names`, the same in each chart."""
    if not any(lines.values()):
        return None
    with matplotlib.rc_context({"text.parse_math": False, "svg.hashsalt": "kgnli", "font.size": 9}):
        figure = Figure(figsize=(5.6, 3.1), layout="constrained")
        axes = figure.subplots()
        for name, points in lines.items():
            style, colour = divmod(names.index(name), 10)
            marker = "o" if len(points) < 20 else ""
            axes.plot(
                [*points], [*points.values()], _STYLES[style % 4] + marker, color=f"C{colour}", label=name, markersize=3
            )
        axes.set(xlabel=x, ylabel=y)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if "accuracy" in y:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        figure.legend(loc="outside right upper", frameon=False, fontsize=8)
        drawing = io.BytesIO()
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
