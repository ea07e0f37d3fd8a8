"""The folder that KGNLI_TEST_DATA names. One that `benchmarks.build_data` made has only some of the files."""

import json
from pathlib import Path

import pytest


class _Rebuilt(type(Path())):
    """Naming a file that is absent, or whose counts are not ours, skips the test."""

    def __truediv__(self, name):
        path = super().__truediv__(name)
        root = next(Path(folder) for folder in path.parents if Path(folder, "rebuilt.json").exists())
        file = Path(path).relative_to(root).as_posix()
        if not path.exists() or file in json.loads((root / "rebuilt.json").read_text())["differs"]:
            pytest.skip(f"{file} cannot be rebuilt from the official downloads as this test needs it")
        return Path(path) if path.is_file() else path


def folder_of(path):
    return _Rebuilt(path) if (path / "rebuilt.json").exists() else path
