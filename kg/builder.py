"""From edges to the tables of a graph store: numbering, merging and sorting."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.kg.arrays import NO_ID, Ids, converted, mapping_of, ranks_of, sorted_strings
from kgnli.kg.literals import AS_FIRST, AS_TEXT, Literals, read_literals
from kgnli.kg.nodes import End, Nodes, commonest_spellings, node_table, number_nodes
from kgnli.kg.tables import FACT_DEFAULTS, POINTERS, Tables
from kgnli.kg.text import concept_name, spelled_name, tidy
from kgnli.kg.values import Kind

Columns = dict[str, np.ndarray]

_PLAIN_NAME = "^[!-~]+( [!-~]+)*$"
_OF_EDGES = {"head_spelling": "head", "tail_spelling": "tail"}
_DEFAULTS = FACT_DEFAULTS | {"is_literal": np.False_}
# Of duplicates the heaviest stays, and of those the first by these, so the file's order changes nothing.
_TIE_BREAKS = ("head_id", "tail_id", "head_spelling", "tail_spelling", "provenance", "sentence", "is_directed")


class Built(NamedTuple):
    tables: Tables
    relations: list[str]
    places: Ids  # Of each fact among the source's.


class _Vocabulary:
    """Strings that come in batches. Each batch's are numbered as they come, and all of them once at the end."""

    def __init__(self) -> None:
        self._parts: list[pa.Array] = []
        self._count = 0

    def number(self, strings: pa.Array) -> Ids:
        if strings.null_count == len(strings):
            return np.broadcast_to(np.int32(NO_ID), len(strings))
        found = strings.dictionary_encode()
        numbers = pc.add(found.indices.cast(pa.int32()), pa.scalar(self._count, pa.int32()))
        self._parts.append(found.dictionary.cast(pa.large_string()))
        self._count += len(found.dictionary)
        return np.asarray(numbers.fill_null(NO_ID))

    def strings(self) -> pa.Array:
        """By their numbers, with repeats."""
        strings = pa.chunked_array(self._parts, pa.large_string()).combine_chunks()
        self._parts.clear()
        return strings


class _Spellings(NamedTuple):
    """In the order of their concepts."""

    text: pa.Array
    name: pa.Array
    concept: Ids
    concepts: pa.Array


def build(batches: Iterable[pa.RecordBatch], get_entities: Callable[[], pa.Table], dropped: Counter[str]) -> Built:
    """The entities are known once the edges have been read."""
    vocabularies = {table: _Vocabulary() for table in (*POINTERS, "relations")}
    facts = _numbered(batches, vocabularies)
    (entities,) = get_entities().combine_chunks().to_batches() or [_no_rows(get_entities())]
    entity_ids = vocabularies["ids"].number(entities["id"])
    entity_spellings = vocabularies["spellings"].number(entities["name"])

    with ThreadPoolExecutor(1) as beside:
        texts = {table: vocabularies[table].strings() for table in POINTERS if table != "spellings"}
        sorting = {table: beside.submit(sorted_strings, texts.pop(table)) for table in list(texts)}
        spellings, to_spelling = _spellings(vocabularies["spellings"].strings())
        mappings = {"spellings": to_spelling}
        for table, done in sorting.items():
            texts[table], mappings[table] = done.result()
    for table, columns in POINTERS.items():
        facts |= {name: mappings[table][facts[name]] for name in columns if len(mappings[table]) > 1}
    relations, facts["relation"] = _relations(vocabularies["relations"].strings(), facts["relation"])

    entity_ids = mappings["ids"][entity_ids]
    by_id = np.argsort(entity_ids)
    entities = entities.take(by_id)
    entity_ids = entity_ids[by_id]
    entity_spellings = to_spelling[entity_spellings][by_id]
    entity_of_id = np.full(len(texts["ids"]) + 1, NO_ID, np.int32)
    entity_of_id[entity_ids] = np.arange(len(entities))

    facts = _usable(facts, spellings, relations, entity_of_id, dropped)
    literals = read_literals(facts, spellings.text)
    concept_of = mapping_of(spellings.concept)
    head = End(concept_of[facts["head_spelling"]], entity_of_id[facts["head_id"]])
    tail = End(concept_of[facts["tail_spelling"]], entity_of_id[facts["tail_id"]], literals.reading)
    nodes = number_nodes(len(spellings.concepts), concept_of[entity_spellings], head, tail)
    del head, tail, facts["is_literal"]
    facts |= {"head": nodes.head, "tail": nodes.tail}
    places = _distinct_in_order(facts, mapping_of(nodes.concept))
    dropped["duplicate"] += len(nodes.head) - len(places)
    facts = _rows(facts, places)

    commonest = commonest_spellings(
        spellings.concept, len(spellings.concepts), facts["head_spelling"], facts["tail_spelling"]
    )
    spelling = np.where(nodes.entity == NO_ID, commonest[nodes.concept], mapping_of(entity_spellings)[nodes.entity])
    node_columns = node_table(nodes, spelling, entities, entity_ids)
    node_columns |= _value_columns(nodes, facts, literals._replace(reading=literals.reading[places]))
    used, (facts["relation"],) = _used(len(relations), facts["relation"])
    tables = _pruned(facts, node_columns, spellings, texts)
    return Built(tables, [relations[at] for at in used], places)


def _no_rows(table: pa.Table) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([], table.schema)


def _numbered(batches: Iterable[pa.RecordBatch], vocabularies: dict[str, _Vocabulary]) -> Columns:
    vocabulary_of = {name: vocabularies[table] for table, columns in POINTERS.items() for name in columns}
    vocabulary_of["relation"] = vocabularies["relations"]
    parts: dict[str, list[np.ndarray]] = {name: [] for name in (*vocabulary_of, *_DEFAULTS)}
    for batch in batches:
        for name, part in parts.items():
            own = _OF_EDGES.get(name, name)
            if own not in batch.schema.names:
                part.append(np.broadcast_to(_DEFAULTS[name], len(batch)))
            elif name in vocabulary_of:
                part.append(vocabulary_of[name].number(batch[own]))
            else:
                part.append(batch[own].to_numpy(zero_copy_only=False))
    return {name: _joined(parts.pop(name), _DEFAULTS.get(name, np.int32(NO_ID))) for name in list(parts)}


def _joined(parts: list[np.ndarray], default: np.generic) -> np.ndarray:
    """A column that holds only its default takes no memory."""
    if all((part == default).all() for part in parts):
        return np.broadcast_to(default, sum(map(len, parts)))
    return np.concatenate(parts)


def _rows(facts: Columns, rows: Ids) -> Columns:
    def of(column: np.ndarray) -> np.ndarray:
        is_constant = len(column) and column.strides == (0,)
        return np.broadcast_to(column[0], len(rows)) if is_constant else column[rows]

    return {name: of(facts.pop(name)) for name in list(facts)}


def _spellings(strings: pa.Array) -> tuple[_Spellings, Ids]:
    found = pc.utf8_trim_whitespace(strings).dictionary_encode()
    text = found.dictionary
    spaced = pc.replace_substring(text, "_", " ")
    is_plain = pc.match_substring_regex(spaced, _PLAIN_NAME)
    name = converted(text, spaced, is_plain, spelled_name)
    concepts, to_concept = sorted_strings(converted(text, pc.ascii_lower(spaced), is_plain, concept_name))
    order = np.argsort(to_concept[:-1])
    concept = to_concept[order]
    # Only those of one concept need their texts compared.
    shared = np.flatnonzero(np.bincount(concept)[concept] > 1)
    tied = pa.table({"concept": concept[shared], "text": text.take(order[shared])})
    order[shared] = order[shared][pc.sort_indices(tied, [("concept", "ascending"), ("text", "ascending")]).to_numpy()]
    mapping = mapping_of(ranks_of(order)[found.indices.to_numpy()])
    return _Spellings(text.take(order), name.take(order), concept, concepts), mapping


def _relations(strings: pa.Array, relation: Ids) -> tuple[list[str], Ids]:
    """`IsA` and `ISA` are one relation, under its commonest spelling."""
    spelled, mapping = sorted_strings(pa.array(map(tidy, strings.to_pylist()), pa.string()))
    names = spelled.to_pylist()
    relation = mapping[relation]
    counts = np.bincount(relation + 1, minlength=len(names) + 1)[1:]
    commonest = {names[at].lower(): at for at in np.argsort(counts, kind="stable")}
    return names, mapping_of(np.array([commonest[name.lower()] for name in names], int))[relation]


def _usable(
    facts: Columns, spellings: _Spellings, relations: list[str], entity_of_id: Ids, dropped: Counter[str]
) -> Columns:
    """Without the empty ones and the self-loops."""
    is_sentence = (facts["relation"] == NO_ID) | (facts["tail_spelling"] == NO_ID)
    for name in ("relation", "tail_spelling", "head_id", "tail_id") if is_sentence.any() else ():
        facts[name] = np.where(is_sentence, NO_ID, facts[name])
    concept_of = mapping_of(spellings.concept)
    head = concept_of[facts["head_spelling"]]
    tail = concept_of[facts["tail_spelling"]]
    is_empty = facts["relation"] == 0 if relations[:1] == [""] else np.zeros(len(head), bool)
    if spellings.concepts[:1].to_pylist() == [""]:
        is_empty |= (head == 0) | (tail == 0)
    alike = np.flatnonzero((head == tail) & ~is_empty)
    head_id = facts["head_id"][alike]
    tail_id = facts["tail_id"][alike]
    # Ends that are spelled alike may be two things, unless their ids say that they are one, or senses of one word.
    are_senses = (entity_of_id[head_id] == NO_ID) & (entity_of_id[tail_id] == NO_ID)
    loops = alike[(head_id != NO_ID) & (tail_id != NO_ID) & ((head_id == tail_id) | are_senses)]
    dropped["empty cell"] += int((is_empty & ~is_sentence).sum())
    dropped["self-loop"] += len(loops)
    is_empty[loops] = True
    return _rows(facts, np.flatnonzero(~is_empty)) if is_empty.any() else facts


def _distinct_in_order(facts: Columns, concept_of_node: Ids) -> Ids:
    """As `np.lexsort`, less the duplicates. As much of a triple as fits in one number sorts most rows at once."""
    head = concept_of_node[facts["head"]]
    relation = facts["relation"]
    tail = concept_of_node[facts["tail"]]
    packed = head.astype(np.int64) * (int(relation.max(initial=0)) + 2) + relation + 1
    bits = int(packed.max(initial=0)).bit_length()
    packed <<= 63 - bits
    packed |= ((tail.astype(np.int64) + 1) << 32) >> bits
    order = np.argsort(packed)
    packed.sort()
    is_repeat = np.append(False, packed[1:] == packed[:-1])[: len(order)]
    places = np.flatnonzero(is_repeat | np.roll(is_repeat, -1))
    tied = order[places]
    identity = [column[tied] for column in (head, relation, tail, facts["head"], facts["tail"], facts["qualifiers"])]
    by_rank = np.lexsort([*identity, -facts["weight"][tied], *(facts[name][tied] for name in _TIE_BREAKS)][::-1])
    order[places] = tied[by_rank]
    is_new = np.diff(np.stack(identity)[:, by_rank], prepend=NO_ID - 1).any(axis=0)
    return np.delete(order, places[~is_new])


def _value_columns(nodes: Nodes, facts: Columns, literals: Literals) -> dict[str, pa.Array | Ids]:
    kind = np.zeros(len(nodes.concept), np.int8)
    number = np.full(len(kind), np.nan)
    kind[facts["tail"][literals.reading == AS_TEXT]] = Kind.TEXT
    typed = np.flatnonzero(literals.reading >= AS_FIRST)
    node = facts["tail"][typed]
    place = literals.place[facts["tail_spelling"][typed]]
    kind[node] = literals.parsed.kinds[place]
    number[node] = literals.parsed.numbers[literals.reading[typed] - AS_FIRST, place]
    unit_of_place = np.full(len(literals.parsed.kinds), NO_ID, np.int32)
    unit_of_place[list(literals.parsed.units)] = np.arange(len(literals.parsed.units))
    unit = np.full(len(kind), NO_ID, np.int32)
    unit[node] = unit_of_place[place]
    units = pa.array(literals.parsed.units.values(), pa.string())
    return {"kind": kind, "number": number, "unit": units.take(pa.array(unit, mask=unit == NO_ID))}


def _used(count: int, *columns: Ids) -> tuple[Ids, list[Ids]]:
    """The ids that these columns hold, and the columns renumbered to match."""
    is_used = np.zeros(count + 1, bool)
    for column in columns:
        is_used[column] = True
    used = np.flatnonzero(is_used[:-1])
    mapping = mapping_of(np.cumsum(is_used[:-1]) - 1)
    return used, [column if len(used) == count else mapping[column] for column in columns]


def _pruned(
    facts: Columns, nodes: dict[str, pa.Array | Ids], spellings: _Spellings, texts: dict[str, pa.Array]
) -> Tables:
    """Without the strings of what was dropped."""
    kept = {}
    of_nodes = {"spellings": ["spelling"], "ids": ["id"]}
    for table, names in POINTERS.items():
        holders = [*((facts, name) for name in names), *((nodes, name) for name in of_nodes.get(table, ()))]
        count = len(texts.get(table, spellings.text))
        kept[table], columns = _used(count, *(holder[name] for holder, name in holders))
        for (holder, name), column in zip(holders, columns, strict=True):
            holder[name] = column
    used_concepts, (nodes["concept"],) = _used(len(spellings.concepts), nodes["concept"])
    facts["weight"] = facts["weight"] + np.float32(0)  # -0.0 becomes 0.0.
    defaults = [name for name, default in FACT_DEFAULTS.items() if (facts[name] == default).all()]
    text = spellings.text.take(kept["spellings"])
    name = spellings.name.take(kept["spellings"])
    return {
        "facts": pa.record_batch({name: column for name, column in facts.items() if name not in defaults}),
        "nodes": pa.record_batch(nodes),
        "concepts": pa.record_batch({"text": spellings.concepts.take(used_concepts)}),
        "spellings": pa.record_batch({"text": text, "name": name}),
        **{table: pa.record_batch({"text": strings.take(kept[table])}) for table, strings in texts.items()},
    }
