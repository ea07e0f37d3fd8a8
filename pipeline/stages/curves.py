"""A run's learning curves, as the TSV files that `dvc plots` reads."""

from pathlib import Path

from kgnli.io.atomic import remove
from kgnli.nli.trainer import Point


class Curves:
    """A file for each metric. Points are written as they come, so a run can be watched."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.last = dict[str, int]()
        remove(folder)
        folder.mkdir(parents=True)  # DVC wants it even of a run with no curves.

    def add(self, point: Point) -> None:
        self.last = {"step": int(point["step"])}
        for metric in point.keys() - {"step", "epoch"}:
            with (self.folder / f"{metric}.tsv").open("a", encoding="utf-8") as file:
                file.write(f"step\t{metric}\n" * (not file.tell()) + f"{int(point['step'])}\t{point[metric]}\n")
