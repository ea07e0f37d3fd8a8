"""Fetching a file, verified against its stated checksum or the one recorded on first use."""

import json
from pathlib import Path

from kgnli.io.atomic import atomic_file, write_json
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path
from kgnli.io.progress import log, progress

CHECKSUMS = "checksums.json"


def fetch(url: str, sha256: str | None, root: Path, name: str) -> Path:
    """Download to `downloads/NAME` in the workspace at `root`, unless the right file is there."""
    import requests

    target = root / "downloads" / name
    record = root / CHECKSUMS
    try:
        recorded: dict[str, str] = json.loads(record.read_text(encoding="utf-8")) if record.exists() else {}
    except ValueError as error:
        raise InputError(f"not valid JSON ({error})", "Restore it from git, or delete it.", file=record) from None
    expected = sha256.lower() if sha256 else recorded.get(url)
    if expected and target.is_file() and hash_path(target) == expected:
        return target
    log.info("Downloading %s", url)
    with atomic_file(target) as scratch:
        with scratch.open("wb") as file:
            try:
                with requests.get(url, stream=True, timeout=60) as reply:
                    reply.raise_for_status()
                    size = reply.headers.get("Content-Length", "")
                    with progress(name, int(size) if size.isdecimal() else None, "B") as bar:
                        for chunk in reply.iter_content(1 << 20):
                            bar.update(file.write(chunk))
            except OSError as error:
                if error.errno:  # The disk's fault; those of `requests` have no number.
                    raise
                remedy = "Check the URL and the network, or fetch it another way and point the source at that file."
                raise InputError(f"the download failed ({error})", remedy, file=url) from error
        actual = hash_path(scratch)
        if expected and actual != expected:
            where = "params.yaml" if sha256 else CHECKSUMS
            remedy = (
                f"Try again. If the publisher has changed the file and you trust it, correct the checksum in {where}."
            )
            raise InputError(f"the download's SHA-256 is {actual}, not {expected}", remedy, file=url)
    if not expected:
        write_json(record, recorded | {url: actual})
        log.warning(
            "No checksum was known for %s. Its SHA-256, %s, is now in %s and verifies later downloads",
            url,
            actual,
            CHECKSUMS,
        )
    return target
