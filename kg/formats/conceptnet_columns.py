"""ConceptNet's dump as published, read in columns on all cores. It has 34 million lines, and a tenth are English."""

import codecs
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.io.prefetch import prefetched
from kgnli.io.sources import Source
from kgnli.kg.edges import EDGES

_BLOCK_BYTES = 1 << 22
_THREADS = 3  # More would only wait for the one that unpacks.
_COLUMNS = ("uri", "relation", "head", "tail", "info")
_ENDING = r'(?P<ending>"weight": ?[-+.\deE]+\})$'


def read_regular(
    source: Source, prefix: str, weigh: Callable[[str], float], dropped: Counter[str]
) -> Generator[pa.RecordBatch, None, int | None]:
    """Edges until a block holds any line that is not as the dump writes it.

    Returns how many lines were read before that block, or None if there was none. So whatever is unusual, and every
    fault, is left to the reader of single lines.
    """
    if codecs.lookup(source.encoding).name != "utf-8":
        return 0
    done = 0
    with source.open() as stream, ThreadPoolExecutor(_THREADS) as pool:
        results = prefetched(
            lambda block: pool.submit(_parse, block, prefix, weigh), _blocks(stream), lambda: 2 * _THREADS
        )
        with closing(results):
            for result in results:
                if result is None:
                    return done
                lines, external, edges = result
                dropped.update({"ExternalURL": external, "other language": lines - external - len(edges)})
                done += lines
                yield edges
    return None


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Each ends with a line, unless that line is over the limit."""
    while block := stream.read(_BLOCK_BYTES):
        yield block + stream.readline(limits.LINE.value + 1)


def _parse(block: bytes, prefix: str, weigh: Callable[[str], float]) -> tuple[int, int, pa.RecordBatch] | None:
    """The counts of lines and of external links, and the edges within the language."""
    try:
        (rows,) = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=_COLUMNS),
            csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(_COLUMNS, pa.string())),
        ).combine_chunks().to_batches()  # fmt: skip
    except pa.ArrowInvalid:
        return None
    external = pc.equal(rows["relation"], "/r/ExternalURL")
    own = rows.select(_COLUMNS[1:]).filter(pc.starts_with(rows["head"], prefix))
    if not (
        _is_regular(rows) and all(map(_is_bare, own.columns)) and pc.match_substring(own["tail"], "/").false_count == 0
    ):
        return None
    own = own.filter(pc.and_(pc.starts_with(own["tail"], prefix), pc.not_equal(own["relation"], "/r/ExternalURL")))
    # Few endings differ, so each is weighed once. Their last bytes spare the pattern the sources before them.
    ending = pc.extract_regex(pc.binary_slice(own["info"].view(pa.binary()), -40), _ENDING)
    endings = pc.coalesce(ending.flatten()[0].view(pa.string()), own["info"]).dictionary_encode()
    try:
        weight = pa.array(map(weigh, endings.dictionary.to_pylist()), pa.float32()).take(endings.indices)
    except InputError:
        return None
    head, tail = (pc.list_element(pc.split_pattern(own[end], "/", max_splits=4), 3) for end in ("head", "tail"))
    columns = [head, pc.utf8_slice_codeunits(own["relation"], 3), tail, weight, own["head"], own["tail"]]
    return len(rows), external.true_count, pa.record_batch(columns, names=EDGES.names[: len(columns)])


def _is_regular(rows: pa.RecordBatch) -> bool:
    longest = sum(pc.max(pc.binary_length(column)).as_py() + 2 for column in rows.columns)
    odd = pc.starts_with(rows["relation"], "/r/").false_count + pc.starts_with(rows["head"], "/c/").false_count
    return bool(longest < limits.LINE.value and not odd)


def _is_bare(cells: pa.Array) -> bool:
    return bool(pc.utf8_trim_whitespace(cells).equals(cells))
