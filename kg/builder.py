"""From clean edges to a graph store: numbering, merging and sorting."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kgnli.kg.edges import Entity
from kgnli.kg.store import DETAILS, NO_ID, Ids, distinct, write_strings, write_table
from kgnli.kg.text import spelled_name, words

_SPLIT_AT_ONCE = 65_536
_ENTITY_TEXTS = ("id", "name", "type", "description")


class _Names:
    """Strings that come in batches. Each batch's are numbered as they come, and all of them in order at the end."""

    def __init__(self) -> None:
        self._parts: list[pa.Array] = []
        self._count = 0

    def __bool__(self) -> bool:
        return bool(self._count)

    def number(self, strings: pa.Array) -> Ids:
        if strings.null_count == len(strings):
            return np.broadcast_to(np.int32(NO_ID), len(strings))
        found = strings.dictionary_encode()
        numbers = np.asarray(pc.add(found.indices, pa.scalar(self._count, pa.int32())).fill_null(NO_ID))
        self._parts.append(found.dictionary.cast(pa.large_string()))
        self._count += len(found.dictionary)
        return numbers

    def ordered(self, *columns: Ids) -> tuple[pa.Array, list[Ids]]:
        """The strings by code point, and the columns renumbered to match."""
        found = pa.chunked_array(self._parts, pa.large_string()).dictionary_encode().combine_chunks()
        self._parts.clear()
        order = pc.sort_indices(found.dictionary).to_numpy()
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(len(order))
        return found.dictionary.take(order), _renumbered(rank[found.indices.to_numpy()], columns)


def write_arrays(batches: Iterable[pa.RecordBatch], entities: Mapping[str, Entity], folder: Path) -> dict[str, Any]:
    """Store clean edges in `folder`. Returns the counts and the relations' names."""
    concept_ids = _Names()
    relation_ids = _Names()
    spelling_ids = _Names()
    names_of = {
        "head": concept_ids,
        "relation": relation_ids,
        "tail": concept_ids,
        "head_id": spelling_ids,
        "tail_id": spelling_ids,
    }
    details = {kind: _Names() for kind in DETAILS}
    names_of |= {name: details[kind] for kind, names in DETAILS.items() for name in names}
    parts: dict[str, list[NDArray[Any]]] = {name: [] for name in (*names_of, "weight")}
    for batch in batches:
        for name, part in parts.items():
            part.append(names_of[name].number(batch[name]) if name in names_of else batch[name].to_numpy())

    def column(name: str) -> NDArray[Any]:
        return np.concatenate(parts.pop(name))

    with ThreadPoolExecutor(1) as beside:
        spelling = beside.submit(spelling_ids.ordered, column("head_id"), column("tail_id"))
        concepts, (head, tail) = concept_ids.ordered(column("head"), column("tail"))
        spelled_relations, (relation,) = relation_ids.ordered(column("relation"))
        relations, (relation,) = _used(spelled_relations, _one_case(spelled_relations.to_pylist(), relation))
        head_words, word_start, word_concepts = _index_words(concepts, distinct(head))
        spellings, spelled = spelling.result()
    weight = column("weight") + np.float32(0)  # -0.0 becomes 0.0.
    texts = {}
    more = dict[str, Ids]()
    for kind, names in DETAILS.items():
        if details[kind]:
            texts[kind], numbers = details[kind].ordered(*map(column, names))
            more |= zip(names, numbers, strict=True)
    identity = [head, relation, tail, *(more[name] for name in DETAILS["entities"] if name in more)]
    # Of duplicates the heaviest stays, and of those the first by spelling, so the file's order changes nothing.
    order = _in_order(*identity, -weight, *spelled, *reversed(more.values()))
    kept = order[np.diff(np.stack(identity)[:, order], prepend=-2).any(axis=0)]
    head = head[kept]
    relation = relation[kept]
    tail = tail[kept]
    spellings, (head_spelling, tail_spelling) = _used(spellings, spelled[0][kept], spelled[1][kept])

    linked = np.flatnonzero(relation != NO_ID)
    link_keys = head[linked].astype(np.int64) * len(concepts) + tail[linked]
    by_link = np.argsort(link_keys, kind="stable")
    arrays: dict[str, NDArray[Any]] = {
        "head": head,
        "relation": relation,
        "tail": tail,
        "weight": weight[kept],
        "head_spelling": head_spelling,
        "tail_spelling": tail_spelling,
        "head_start": np.searchsorted(head, np.arange(len(concepts) + 1)),
        "word_start": word_start,
        "word_concepts": word_concepts,
        "link_keys": link_keys[by_link],
        "link_rows": linked[by_link].astype(np.int32),
    }
    for kind in texts:
        strings, numbers = _used(texts[kind], *(more[name][kept] for name in DETAILS[kind]))
        arrays |= zip(DETAILS[kind], numbers, strict=True)
        if kind == "entities":
            _write_entities(folder, [entities[key] for key in strings.to_pylist()], numbers, (head, tail))
        else:
            write_strings(folder / f"{kind}.arrow", strings)
    for name, values in arrays.items():
        np.save(folder / f"{name}.npy", values)
    for name, strings in (("concepts", concepts), ("spellings", spellings), ("words", head_words)):
        write_strings(folder / f"{name}.arrow", strings)
    return {
        "facts": len(kept),
        "sentences": len(kept) - len(linked),
        "concepts": len(distinct(head[linked], tail[linked])),
        "duplicates": len(order) - len(kept),
        "relations": relations.to_pylist(),
    }


def _write_entities(folder: Path, entities: list[Entity], numbers: list[Ids], ends: tuple[Ids, Ids]) -> None:
    concept = np.empty(len(entities) + 1, np.int32)  # NO_ID indexes the last place.
    for entity, end in zip(numbers, ends, strict=True):
        concept[entity] = end
    columns = {name: pa.array([getattr(each, name) for each in entities], pa.string()) for name in _ENTITY_TEXTS}
    aliases = [sorted(set(map(spelled_name, each.aliases)) - {"", spelled_name(each.name)}) for each in entities]
    columns |= {"aliases": pa.array(aliases, pa.list_(pa.string())), "concept": pa.array(concept[:-1])}
    write_table(folder / "entities.arrow", pa.record_batch(columns))


def _in_order(head: Ids, relation: Ids, tail: Ids, *more: NDArray[Any]) -> Ids:
    """As `np.lexsort`, with the main key first. As much of a triple as fits in one number sorts most rows at once."""
    high = head.astype(np.int64) * (int(relation.max(initial=0)) + 2) + relation + 1
    bits = int(high.max(initial=0)).bit_length()
    packed = high << (63 - bits) | ((tail.astype(np.int64) + 1) << 32) >> bits
    order = np.argsort(packed)
    is_repeat = np.diff(packed[order], prepend=-1) == 0
    places = np.flatnonzero(is_repeat | np.roll(is_repeat, -1))
    tied = np.sort(order[places])
    order[places] = tied[np.lexsort([column[tied] for column in reversed((head, relation, tail, *more))])]
    return order


def _renumbered(numbers: Ids, columns: Iterable[Ids]) -> list[Ids]:
    numbers = np.append(numbers, NO_ID).astype(np.int32)  # NO_ID indexes the last place.
    return [numbers[column] for column in columns]


def _used(strings: pa.Array, *columns: Ids) -> tuple[pa.Array, list[Ids]]:
    """The strings that these columns use, and the columns renumbered to match."""
    used = np.zeros(len(strings) + 1, bool)
    for column in columns:
        used[column] = True
    return strings.filter(used[:-1]), _renumbered(np.cumsum(used[:-1]) - 1, columns)


def _one_case(names: list[str], relations: Ids) -> Ids:
    """`IsA` and `ISA` are one relation, under its commonest spelling."""
    counts = np.bincount(relations[relations != NO_ID], minlength=len(names))
    commonest = {names[at].lower(): at for at in np.argsort(counts, kind="stable")}
    return _renumbered(np.array([commonest[name.lower()] for name in names], np.int32), [relations])[0]


def _index_words(concepts: pa.Array, heads: Ids) -> tuple[pa.Array, Ids, Ids]:
    """For each word, the heads that hold it, in CSR form."""
    word_ids = _Names()
    found = []
    holders = []
    for part in np.split(heads, range(_SPLIT_AT_ONCE, len(heads), _SPLIT_AT_ONCE)):
        names = concepts.take(part).cast(pa.string())
        unusual = pc.invert(pc.match_substring_regex(names, "^[a-z0-9]+( [a-z0-9]+)*$"))
        spaced = pa.array([" ".join(words(name)) for name in names.filter(unusual).to_pylist()], pa.string())
        held = pc.split_pattern(pc.replace_with_mask(names, unusual, spaced), " ")
        is_word = pc.not_equal(held.flatten(), "")
        found.append(word_ids.number(held.flatten().filter(is_word)))
        holders.append(part[held.value_parent_indices().filter(is_word).to_numpy()])
    names, (word_of,) = word_ids.ordered(np.concatenate(found))
    order = np.argsort(word_of, kind="stable")
    word_of = word_of[order]
    holder = np.concatenate(holders)[order]
    is_new = (np.diff(word_of, prepend=NO_ID) != 0) | (np.diff(holder, prepend=NO_ID) != 0)  # A name may repeat a word.
    return names, np.searchsorted(word_of[is_new], np.arange(len(names) + 1)), holder[is_new]
