import bz2
import errno
import gzip
import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import pytest

from kgnli.io.atomic import atomic_file, atomic_folder
from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from tests.helpers import write


def archive(kind, files):
    if kind == "zip":
        with zipfile.ZipFile("packed", "w") as packed:
            for name, content in files.items():
                packed.writestr(name, content)
    else:
        with tarfile.open("packed", "w:gz") as packed:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                packed.addfile(entry, io.BytesIO(content))
    return Path("packed")


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_compression_is_found_without_a_suffix(codec):
    assert list(Source(write("file", codec.compress(b"a\nb\n"))).lines()) == ["a\n", "b\n"]


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_a_truncated_file_is_an_error(codec):
    packed = codec.compress("".join(f"{n}\n" for n in range(20_000)).encode())
    with pytest.raises(InputError, match="cut short or damaged"):
        list(Source(write("file", packed[:-30])).lines())


def test_a_gzip_is_read_whole_or_refused():
    text = "".join(f"{n * n}\n" for n in range(300)).encode()
    first, second = gzip.compress(text[:700]), gzip.compress(text[700:])

    def read(packed):
        with Source(write("file", bytes(packed))).open() as stream:
            return stream.read()

    assert read(first + second) == read(first + second + bytes(100)) == text
    for at in [*range(10, len(first)), *range(len(first) + 10, len(first + second))][::7]:
        changed = bytearray(first + second)
        changed[at] ^= 1
        for damaged in (changed, changed[:at]):
            with pytest.raises(InputError, match="cut short or damaged"):
                read(damaged)


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_members(kind):
    files = {"v4/kb.tsv": b"kb\n", "v4/more.tsv.gz": gzip.compress(b"more\n"), "__MACOSX/v4/._kb.tsv": b"\0"}
    path = archive(kind, files | {"v4/README.txt": b"about"})
    assert list(Source(path, "kb.tsv").file().lines()) == ["kb\n"]
    assert [list(file.lines()) for file in Source(path).files()] == [["kb\n"], ["more\n"]]
    with pytest.raises(InputError, match="holds 2 files"):
        Source(path).file()
    with pytest.raises(InputError, match=r"no member 'v4/kb.csv'. Did you mean 'v4/kb.tsv'"):
        Source(path, "v4/kb.csv").files()


def test_text_that_is_not_utf8_names_the_line_and_the_option():
    path = write("file", ("plain\n" * 5000 + "café\n").encode("cp1252"))
    with pytest.raises(InputError, match=r"line 5001: this is not utf-8 text.*`encoding`"):
        list(Source(path).lines())
    assert list(Source(path, encoding="cp1252").lines())[-1] == "café\n"


def test_limits_say_how_to_raise_them(monkeypatch):
    long, bomb = write("long", "x" * 1_000_001), write("bomb", gzip.compress((b"x" * 999 + b"\n") * 20_000))
    with pytest.raises(InputError, match=r"line 1: .*KGNLI_MAX_LINE"):
        list(Source(long).lines())
    with pytest.raises(InputError, match="KGNLI_MAX_EXPANSION"):
        list(Source(bomb).lines())
    monkeypatch.setenv("KGNLI_MAX_LINE", "2000000")
    monkeypatch.setenv("KGNLI_MAX_EXPANSION", "2000")
    assert [len(list(Source(path).lines())) for path in (long, bomb)] == [1, 20_000]


@pytest.mark.parametrize(("atomic", "inner"), [(atomic_file, ""), (atomic_folder, "part")])
def test_a_failed_write_keeps_the_earlier_output(atomic, inner, tmp_path):
    def save(text, failure=None):
        with atomic(tmp_path / "out") as scratch:
            (scratch / inner).write_text(text)
            if failure:
                raise failure

    save("first")
    save("second")
    with pytest.raises(InputError, match="No space left on device"):
        save("third", OSError(errno.ENOSPC, "full"))
    assert (tmp_path / "out" / inner).read_text() == "second"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
