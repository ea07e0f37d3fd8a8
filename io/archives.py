"""Opening compressed files and the members of zip and tar archives, recognised by their first bytes."""

import bz2
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import IO, Any, cast

from isal import igzip, isal_zlib

Members = dict[str, Callable[[], Any]]
_GZIP_ERROR = cast(type[Exception], isal_zlib.error)  # Its stub calls it an instance.
DAMAGE = (
    EOFError,
    _GZIP_ERROR,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    OSError,
    NotImplementedError,
)

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": igzip.open,  # Three times as fast as the standard library's.
    b"BZh[1-9](?:1AY|\x17rE)": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


class _Metered(io.RawIOBase):
    def __init__(self, stream: IO[bytes], report: Callable[[int], object]) -> None:
        self._stream = stream
        self._report = report

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._report(len(data))
        return len(data)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._stream.seekable()

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)


def metered(stream: IO[bytes], report: Callable[[int], object]) -> IO[bytes]:
    """The same stream, with the size of every read reported."""
    return io.BufferedReader(_Metered(stream, report), 1 << 15)


def peek(stream: IO[bytes], size: int) -> bytes:
    start = stream.read(size)
    stream.seek(0)
    return start


def decompressed(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    start = peek(stream, 8)
    for magic, opener in _DECOMPRESSORS.items():
        if re.match(magic, start):
            unpacked: IO[bytes] = stack.enter_context(opener(stream))
            return unpacked
    return stream


def members(stream: IO[bytes], stack: ExitStack) -> Members | None:
    """An opener for each file in an archive, or None if this is no archive. A workbook counts as one file."""
    start = peek(stream, 512)
    if start.startswith(b"PK\x03\x04"):
        zipped = stack.enter_context(zipfile.ZipFile(stream))
        if "[Content_Types].xml" in zipped.namelist():
            stream.seek(0)
            return None
        if any(entry.flag_bits & 1 for entry in zipped.infolist()):
            raise zipfile.BadZipFile("it is protected by a password")
        return {
            name.removeprefix("./"): partial(zipped.open, name) for name in zipped.namelist() if not name.endswith("/")
        }
    if start[257:263] in (b"ustar\0", b"ustar "):
        tar = stack.enter_context(tarfile.open(fileobj=stream, mode="r:"))  # noqa: SIM115
        found = {entry.name.removeprefix("./"): partial(tar.extractfile, entry) for entry in tar if entry.isfile()}
        _check_end(stream, tar.offset)
        return dict(found)
    return None


def _check_end(stream: IO[bytes], offset: int) -> None:
    """tarfile takes a missing or damaged header for the archive's end, which is blocks of zeros and nothing more."""
    stream.seek(offset)
    size = 0
    while block := stream.read(1 << 16):
        if any(block):
            raise tarfile.ReadError("something that is no member follows the last one")
        size += len(block)
    if size < tarfile.BLOCKSIZE:
        raise tarfile.ReadError("the archive has no end")
