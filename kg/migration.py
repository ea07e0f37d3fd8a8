"""A store of format 1 or 2 as today's tables, in memory. Its facts keep their rows, ids and sentences."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.kg.arrays import NO_ID, mapping_of
from kgnli.kg.edges import ENTITIES
from kgnli.kg.file_paths import without_folders
from kgnli.kg.nodes import End, commonest_spellings, node_table, number_nodes
from kgnli.kg.tables import Tables


def migrated(folder: Path, old: Tables) -> Tables:
    """Neither format had values or qualifiers, so every node is an entity, and every attribute provenance."""
    arrays = {file.stem: np.load(file, mmap_mode="r") for file in folder.glob("*.npy")}
    absent = np.full(len(arrays["head"]), NO_ID, np.int32)
    concepts = old["concepts"]["text"]
    ids = old["spellings"]["text"]
    entities = _entities(old)
    names = old["names"]["text"] if "names" in old else concepts[:0]
    ends = {end: End(arrays[end], arrays.get(f"{end}_entity", absent)) for end in ("head", "tail")}
    nodes = number_nodes(len(concepts), entities["concept"].to_numpy(), *ends.values())

    # The spellings are the concepts, the names that differ from those, the entities' names, and plain sentences.
    is_sentence = arrays["relation"] == NO_ID
    parts = [concepts, names, entities["name"], ids.take(arrays["head_spelling"][is_sentence])]
    _, first_name, first_entity, first_sentence, _ = np.cumsum([0, *map(len, parts)]).tolist()
    spellings = pa.concat_arrays(parts)
    facts = {"head": nodes.head, "tail": nodes.tail, "relation": arrays["relation"], "weight": arrays["weight"]}
    concept_of_spelling = np.arange(first_entity)
    for end in ends:
        name = arrays.get(f"{end}_name", absent)
        facts[f"{end}_spelling"] = np.where(name == NO_ID, arrays[end], first_name + name)
        facts[f"{end}_id"] = np.where(is_sentence, NO_ID, arrays[f"{end}_spelling"])
        concept_of_spelling[first_name + name[name != NO_ID]] = arrays[end][name != NO_ID]
    concept_of_spelling[concept_of_spelling >= len(concepts)] = 0
    commonest = commonest_spellings(concept_of_spelling, len(concepts), facts["head_spelling"], facts["tail_spelling"])
    facts["head_spelling"][is_sentence] = first_sentence + np.arange(is_sentence.sum())

    spelling = np.where(nodes.entity == NO_ID, commonest[nodes.concept], first_entity + nodes.entity)
    count = len(spelling)
    columns = node_table(nodes, spelling, entities, pc.index_in(entities["id"], ids).to_numpy())
    columns |= {"kind": np.zeros(count, np.int8), "number": np.full(count, np.nan), "unit": pa.nulls(count, "string")}

    annotations = list(map(json.loads, old["annotations"]["text"].to_pylist())) if "annotations" in old else []
    texts = {
        "provenance": [json.dumps(without_folders(each["attributes"])) for each in annotations],
        "sentences": [each["sentence"] or "" for each in annotations],
        "qualifiers": [],
    }
    facts["provenance"] = arrays.get("annotation", absent)
    has_sentence = np.array(list(map(bool, texts["sentences"])), bool)
    facts["sentence"] = mapping_of(np.where(has_sentence, np.arange(len(annotations)), NO_ID))[facts["provenance"]]
    return {
        "facts": pa.record_batch(facts),
        "nodes": pa.record_batch(columns),
        "concepts": old["concepts"],
        "ids": old["spellings"],
        "spellings": pa.record_batch({"text": spellings, "name": spellings}),
        **{table: pa.record_batch({"text": pa.array(own, pa.large_string())}) for table, own in texts.items()},
    }


def _entities(old: Tables) -> pa.RecordBatch:
    rows = old["entities"].to_pylist() if "entities" in old else []
    typed = [each | {"types": [each["type"]] if each["type"] else []} for each in rows]
    return pa.RecordBatch.from_pylist(typed, ENTITIES.append(pa.field("concept", pa.int32())))
