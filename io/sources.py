"""A user's file: where it is, and its bytes or lines, whatever it is packed in."""

import codecs
import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from kgnli.io import archives, limits
from kgnli.io.errors import InputError, suggest
from kgnli.io.flags import bracketed
from kgnli.io.progress import progress
from kgnli.io.stamps import files_under

SMALL = 4_000_000  # Bytes that may be unpacked at any ratio.
_PAPERWORK = re.compile(
    r"(readme|licen[cs]e|copying|citation|changelog)([-.][\w.-]*)??(\.(md|markdown|rst|txt|html?|pdf|cff|bib|docx?))"
    r"|(readme|licen[cs]e|copying|citation|changelog)(-[\w-]+(\.\d)?|\.lesser)?"
)


@dataclass(frozen=True)
class Source:
    path: Path
    member: str | None = None
    encoding: str = "utf-8"

    def __str__(self) -> str:
        return f"{self.path}::{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> PurePosixPath:
        """The file's own name in lower case, less any suffix of compression."""
        return PurePosixPath(re.sub(r"\.(gz|bz2|xz)$", "", PurePosixPath(self.member or self.path).name.lower()))

    def files(self) -> list["Source"]:
        """The data files that this names: itself, or those of a folder, an archive or a folder in an archive."""
        return self.contents()[0]

    def contents(self) -> tuple[list["Source"], list["Source"]]:
        """The data files, and those beside them that only document them."""
        listed = self._listed()
        is_named = listed == [self] or (self.member and len(listed) == 1)
        paperwork = [] if is_named else [file for file in listed if file._is_paperwork()]
        if len(paperwork) == len(listed):
            raise InputError("holds no data files", "Check the path.", file=self)
        return [file for file in listed if file not in paperwork], paperwork

    def file(self) -> "Source":
        """The one file that this names."""
        files = self.files()
        if len(files) > 1:
            names = ", ".join(file.member or file.path.name for file in files[:12])
            remedy = f"Name one, as {self.path}{'/' if self.path.is_dir() else '::'}NAME (`member` in params.yaml)."
            raise InputError(f"holds {len(files)} files ({names})", remedy, file=self)
        return files[0]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes of one of `files()`."""
        with self._outermost() as (stream, members, guarded), ExitStack() as stack:
            if members is not None:
                member = stack.enter_context(members[self._chosen(members)[0]]())
                stream = guarded(archives.decompressed(member, stack))
            yield stream

    def start(self, size: int = 8) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def head(self, size: int = 4096) -> str:
        """The first characters, to tell a format by, whatever the length of the first line."""
        return self.start(size).decode(self.encoding, "ignore").lstrip("\ufeff \t\r\n")

    def chunks(self) -> Iterator[str]:
        """The text in pieces, for JSON and XML, which may stand on one line of any length."""
        line = 1
        with self._text() as text:
            try:
                while chunk := text.read(1 << 16):
                    if line == 1 and "\0" in chunk:
                        raise self._not_text(1)
                    line += chunk.count("\n")
                    yield chunk
            except UnicodeDecodeError as error:
                raise self._not_text(line + error.object[: error.start].count(b"\n")) from None
            except UnicodeError:
                raise self._not_text(line) from None

    def lines(self) -> Generator[str, None, None]:
        """Every line with its ending."""
        longest = limits.LINE.value
        number = 0
        with self._text() as text:
            try:
                for number, line in enumerate(iter(partial(text.readline, longest + 1), ""), 1):
                    if len(line) > longest:
                        raise limits.LINE.exceeded(self, number)
                    if number == 1 and "\0" in line:
                        raise self._not_text(1)
                    yield line
            except UnicodeDecodeError as error:
                raise self._not_text(number + 1 + error.object[: error.start].count(b"\n")) from None
            except UnicodeError:
                raise self._not_text(number + 1) from None

    def first_lines(self, count: int = 100) -> list[tuple[int, str]]:
        """The first lines that are not blank, with their numbers."""
        with closing(self.lines()) as lines:
            found = list(islice(((number, line) for number, line in enumerate(lines, 1) if line.strip()), count))
        if not found:
            raise InputError("the file is empty", "Check that it was saved or downloaded whole.", file=self)
        return found

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        encoding = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        with self.open() as stream, io.TextIOWrapper(stream, encoding, newline="") as text:
            yield text

    def _not_text(self, line: int) -> InputError:
        remedy = f"Save it as UTF-8, or give the `encoding` option{bracketed('encoding')}, such as cp1252 or utf-16."
        return InputError(f"this is not {self.encoding} text", remedy, file=self, line=line)

    def _listed(self) -> list["Source"]:
        if self.path.is_dir():
            names = self._chosen(path.relative_to(self.path).as_posix() for path in files_under(self.path))
            return [file for name in names for file in Source(self.path / name, None, self.encoding)._listed()]
        with self._outermost() as (_, members, _):
            return [self] if members is None else [replace(self, member=name) for name in self._chosen(members)]

    def _is_paperwork(self) -> bool:
        """A README, a licence or the like. `citation.csv` is data, and so is a `citation.txt` that has columns."""
        if not _PAPERWORK.fullmatch(self.name.name):
            return False
        lines = [line for line in self.head().splitlines()[:20] if line.strip()]
        counts = ({line.count(mark) for line in lines} for mark in ("\t,;| " if len(lines) > 1 else "\t"))
        has_columns = any(len(each) == 1 and each != {0} for each in counts)
        return not (has_columns and self.name.suffix in (".txt", ""))

    def _chosen(self, names: Iterable[str]) -> list[str]:
        """Members match by the end of their path, so that an archive's top folder need not be known."""
        visible = sorted(name for name in names if not re.search(r"(^|/)(\.|__MACOSX)", name))
        wanted = f"/{self.member.removeprefix('./').strip('/')}" if self.member else ""
        if wanted and (exact := [name for name in visible if f"/{name}" == wanted]):
            return exact
        chosen = [name for name in visible if wanted and f"/{name}".endswith(wanted)]
        if len(chosen) > 1:
            raise InputError(f"several members match: {', '.join(chosen)}", "Give the whole path.", file=self)
        chosen = chosen or [name for name in visible if f"{wanted}/" in f"/{name}"]
        if chosen:
            return chosen
        if self.member:
            raise InputError(f"has no member '{self.member}'", suggest(self.member, visible), file=self.path)
        raise InputError("holds no data files", "Check the path.", file=self)

    @contextmanager
    def _outermost(self) -> Iterator[tuple[IO[bytes], archives.Members | None, Callable[[IO[bytes]], IO[bytes]]]]:
        """The decompressed file, its members if it is an archive, and a guard for whatever is unpacked from it."""
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            raise InputError("no such file", "Check the path.", file=self.path) from None
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", "Check the path.", file=self.path) from None
        if not file.seekable():
            file.close()
            raise InputError("this is a pipe, and is needed more than once", "Save it to a file.", file=self.path)
        ratio = limits.EXPANSION.value
        read = 0
        length = self.path.stat().st_size
        with file, progress(f"Reading {self.path.name}", length, "B") as bar, ExitStack() as stack:

            def count(size: int) -> None:
                nonlocal read
                read += size
                bar.update(min(size, length - bar.n))

            def guarded(stream: IO[bytes]) -> IO[bytes]:
                def check(_: int) -> None:
                    if stream.tell() > max(SMALL, ratio * read):
                        raise limits.EXPANSION.exceeded(self)

                return archives.metered(stream, check)

            try:
                stream = guarded(archives.decompressed(archives.metered(file, count), stack))
                members = archives.members(stream, stack)
                if members is None and self.member:
                    raise InputError("this is no zip or tar archive", "Leave the member out.", file=self)
                yield stream, members, guarded
            except archives.DAMAGE as error:
                remedy = "Download or pack it again."
                raise InputError(f"the file is cut short or damaged ({error})", remedy, file=self) from error


def split_member(spec: str | Path) -> tuple[str, str | None]:
    """`archive.zip::folder/file` as the archive and the member."""
    path, _, member = str(spec).partition("::")
    return (str(spec), None) if Path(spec).exists() else (path, member or None)


def is_database_url(source: object) -> bool:
    """As SQLAlchemy takes one."""
    return isinstance(source, str) and bool(re.match(r"(?i)(?!https?:|ftp:|s3:|gs:|file:)[a-z][a-z\d_+]+://", source))
