"""`python -m benchmarks.build_data FOLDER` builds the folder that KGNLI_TEST_DATA names, from the official downloads.

They come to about 1.5 GB. They are kept in FOLDER/downloads, so a second run fetches only those that failed.
"""

import argparse
import gzip
import logging
import sys
from pathlib import Path

from benchmarks.build_data_parts import CANNOT_BUILD, DOWNLOADS, PARTS, Part
from kgnli.io.atomic import atomic_file, write_json
from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.pipeline.downloads import fetch

RECORD = "rebuilt.json"  # Tests read it, and skip where they need a file that is absent or is not the same as ours.


def build(folder: Path) -> dict[str, str]:
    """Returns why, for each file that could not be built. One failed download does not stop the others."""
    failed: dict[str, str] = {}
    for name, (url, sha256) in DOWNLOADS.items():
        parts = {file: part for file, part in PARTS.items() if part.download == name}
        try:
            download = fetch(url, sha256, folder, name)
        except InputError as error:
            failed |= dict.fromkeys(parts, str(error))
            continue
        for file, part in parts.items():
            try:
                _write(part, download, folder / file)
            except InputError as error:
                failed[file] = str(error)
    return failed


def _write(part: Part, download: Path, target: Path) -> None:
    opener = gzip.open if target.suffix == ".gz" else open
    with atomic_file(target) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as file:
        file.writelines(part.convert(Source(download, part.member).lines()))


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.build_data", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args(arguments).folder
    if folder.exists() and not (folder / RECORD).exists() and (folder.is_file() or any(folder.iterdir())):
        parser.error(f"{folder} holds other files. Choose a new or an empty folder.")
    write_json(folder / RECORD, {"differs": [file for file, part in PARTS.items() if part.differs]})
    failed = build(folder)
    print(f"Built {len(PARTS) - len(failed)} of {len(PARTS)} files in {folder}.")
    sections = {
        "These differ from the files that the docs were measured on": {
            file: part.differs for file, part in PARTS.items() if part.differs and file not in failed
        },
        "These cannot be built, so their tests skip and their benchmarks cannot run": CANNOT_BUILD,
        "These failed": failed,
    }
    for title, notes in sections.items():
        if notes:
            print(f"\n{title}:", *(f"  {file}: {note}" for file, note in notes.items()), sep="\n")
    return int(bool(failed))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    sys.exit(main(sys.argv[1:]))
