"""Recall against k, as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError

_KINDS = (".png", ".svg", ".pdf")


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in _KINDS:
        raise InputError("a plot cannot have this ending", f"Use {', '.join(_KINDS)}.", file=path)


def plot_recall(curves: Mapping[str, Sequence[float]], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, curve in sorted(curves.items(), key=lambda item: -item[1][-1]):
        axes.plot(range(1, len(curve) + 1), curve, marker="o" if len(curve) <= 30 else "", markersize=3, label=name)
    axes.set(xlabel="k", ylabel="recall@k", ylim=(0, 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper", frameon=False)
    with atomic_file(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
