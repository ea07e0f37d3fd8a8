"""Graphs of ids with files of names, and tables that only their cells explain."""

import json
import re

import openpyxl
import pytest

from kgnli.io.errors import InputError
from tests.helpers import write
from tests.kg.reading import FACTS, folder, lines, read

NAMES = ["bicycle", "birch", "canoe", "steel", "wheel"]
RELATIONS = ["has_part", "made_of"]
NUMBERS = [(NAMES.index(head), RELATIONS.index(relation), NAMES.index(tail)) for head, relation, tail in FACTS]
IDS = lines((f"Q{head}", f"P{relation}", f"Q{tail}") for head, relation, tail in NUMBERS)
ENTITIES = {f"Q{at}": name for at, name in enumerate(NAMES)}
PROPERTIES = {f"P{at}": name for at, name in enumerate(RELATIONS)}
BOTH = ENTITIES | PROPERTIES
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"

NAME_FILES = {
    "names.tsv": lines(BOTH.items()),
    "spaces.txt": lines(BOTH.items(), " "),
    "name-first.csv": lines(((name, key) for key, name in BOTH.items()), ","),
    "titled.csv": "My names\r\n\r\nName;Code\r\n" + lines(((name, key) for key, name in BOTH.items()), ";"),
    "own-words.csv": "part,called\n" + lines(BOTH.items(), ","),
    "iris.csv": "item,itemLabel\n" + lines(((f"http://w.org/{key}", name) for key, name in BOTH.items()), ","),
    "names.json": json.dumps(BOTH),
    "objects.json": json.dumps({key: {"label": name, "wiki": "x"} for key, name in BOTH.items()}),
    "rows.jsonl": "\n".join(json.dumps({"qid": key, "title": name}) for key, name in BOTH.items()),
    "labels.nt": "".join(f'<http://w.org/{key}> {LABEL} "{name}"@en .\n' for key, name in BOTH.items()),
}


@pytest.mark.parametrize("name", NAME_FILES)
def test_names_in_any_layout(name):
    seen = read(write("kg.tsv", IDS), names=[write(name, NAME_FILES[name])])
    assert (seen.links, seen.entities["canoe"].id, seen.warnings) == (FACTS, "Q2", "")


def test_bare_ids_get_a_warning_and_so_do_names_that_miss():
    path = write("kg.tsv", IDS)
    assert re.search(r"ends are ids, such as Q0.*--names.*relations are ids, such as P0", read(path).warnings)
    assert "other.tsv names none" in read(path, names=[write("other.tsv", "Z1\tzebra\nZ2\tzoo\n")]).warnings
    some = write("some.tsv", lines(list(BOTH.items())[1:]))
    assert "Ids with no name: 1, such as Q0" in read(path, names=[some]).warnings


def test_names_that_look_like_ids_get_no_warning():
    assert not read(write("kg.tsv", "TP53\tbinds\tMDM2\nBRCA1\tbinds\tRAD51\n")).warnings
    assert not read(write("kg.tsv", "Q7\tbinds\tQ8\n"), names=[write("names.tsv", "Q7\tC3\nQ8\tC5\n")]).warnings


def test_aliases_types_and_descriptions():
    path = write("kg.tsv", "Q0\tnear\tQ1\n")
    headed = write("a.csv", "id,name,synonyms,kind,definition\nQ0,bicycle,bike|cycle,Vehicle,Two wheels.\n")
    ragged = write("b.tsv", "Q0\tpushbike\nQ1\tbirch\tbetula\tsilver birch\n")
    long = write("entity2textlong.txt", "Q1\tA tree.\n")
    assert sorted(read(path, names=[headed, ragged, long]).entities.values()) == [
        ("Q0", "bicycle", ("bike", "cycle", "pushbike"), ("Vehicle",), "Two wheels."),
        ("Q1", "birch", ("betula", "silver birch"), (), "A tree."),
    ]


def test_a_gloss_after_a_name_is_its_description():
    names = write("names.txt", "007\tstool, a seat without a back\n008\tseat, furniture that is for sitting on\n")
    seen = read(write("kg.tsv", "7\t_hypernym\t008\n"), names=[names])
    assert (seen.facts, seen.entities["stool"].description) == (
        [("stool", "_hypernym", "seat")],
        "a seat without a back",
    )


def numbered(names):
    return lines((name, at) for at, name in enumerate(names))


FOLDERS = {
    "OpenKE": {
        "entity2id.txt": "5\n" + numbered(NAMES),
        "relation2id.txt": "2\n" + numbered(RELATIONS),
        "train2id.txt": "3\n" + lines(((head, tail, relation) for head, relation, tail in NUMBERS), " "),
        "type_constrain.txt": "2\n0\t1\t0\n",
    },
    "ends and relations numbered from 0": {
        "entities.dict": lines(enumerate(NAMES)),
        "relations.dict": lines(enumerate(RELATIONS)),
        "train.txt": lines(NUMBERS),
    },
    "numbers that the triples do not use": {"entity2id.txt": numbered(NAMES), "train.txt": lines(FACTS)},
    "KG-BERT": {
        "entities.txt": "\n".join(ENTITIES),
        "entity2text.txt": lines(ENTITIES.items()),
        "relation2text.txt": lines(PROPERTIES.items()),
        "train.tsv": IDS,
    },
    "CoDEx": {"entities.json": NAME_FILES["objects.json"], "test.txt": IDS, "test_negatives.txt": "Q0\tP1\tQ1\n"},
    "Hetionet": {
        "nodes.tsv": lines([("id", "name", "kind"), *((*row, "Thing") for row in ENTITIES.items())]),
        "edges.sif": "source\tmetaedge\ttarget\n" + IDS,
        "metaedges.tsv": "metaedge\tabbreviation\tedges\nKit - has_part - Kit\tP0\t1\nKit > made_of > Kit\tP1\t2\n",
    },
    "edges in a file named relations": {"nodes.tsv": lines(BOTH.items()), "relations.tsv": IDS},
}


@pytest.mark.parametrize("files", FOLDERS.values(), ids=FOLDERS)
def test_folders(files):
    assert read(folder(files)).links == FACTS


def test_labels_that_many_nodes_share_are_types():
    files = {"nodes.csv": lines([("id", "label"), *((name, "Thing") for name in NAMES)], ","), "e.tsv": lines(FACTS)}
    seen = read(folder(files))
    assert (seen.facts, seen.entities["canoe"].types) == (FACTS, ("Thing",))


def test_a_folder_whose_columns_have_the_users_own_names():
    files = {"nodes.csv": lines([("id", "sku", "town"), *((*row, "Ulm") for row in BOTH.items())], ",")}
    path = folder(files | {"parts.tsv": "whole_id\trelation\tpart_id\n" + IDS})
    with pytest.raises(InputError, match=r"parts\.tsv.*--column"):
        read(path)
    assert read(path, columns={"head": "whole_id", "tail": "part_id", "name": "sku"}).facts == FACTS


def test_a_table_of_sentences_beside_triples_is_no_file_of_names():
    seen = read(folder({"a.tsv": lines(FACTS), "b.csv": "sentence,weight\nCanoes float.,2\n"}))
    assert [edge.sentence for edge in seen.edges if edge.relation is None] == ["Canoes float."]


def test_files_of_nodes_whose_ids_collide_are_refused():
    files = {"people.csv": "id,name\n1,Ann\n", "films.csv": "id,title\n1,Up\n", "e.csv": "from,type,to\n1,saw,1\n"}
    with pytest.raises(InputError, match=r"the id 1 is 'Up' here, and 'Ann' in people\.csv"):
        read(folder(files))


FALSE = ("canoe", "has_part", "wheel")
TABLES = {
    "relation first": lines((r, h, t) for h, r, t in FACTS),
    "relation last": lines((h, t, r) for h, r, t in FACTS),
    "comments": "# My graph\n" + lines(FACTS) + "# The end\n",
    "spaces": lines(FACTS, " "),
    "pandas' index": lines([("", 0, 1, 2), *((at, *row) for at, row in enumerate(FACTS))], ","),
    "true and false": lines([*((*row, "True") for row in FACTS), (*FALSE, "False")]),
    "a label": lines([("s", "p", "o", "label"), *((*row, "yes") for row in FACTS), (*FALSE, "no")]),
    "negated": lines([("s", "p", "o", "negated"), *((*row, "") for row in FACTS), (*FALSE, "true")]),
    "dates": lines((*row, "2014-05-13") for row in FACTS),
    "from and to are dates": lines([("start", "rel", "end", "from", "to"), *((*row, 1990, 1999) for row in FACTS)]),
    "labels are types": lines([("source", "relation", "target", "source_label"), *((*row, "T") for row in FACTS)]),
}


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_tables(text):
    assert read(write("kg.txt", text)).facts == FACTS


def advised(message):
    """The `columns` of each run of --column flags."""
    runs = re.findall(r"(?:--column \w+=\w+ ?)+", message)
    return [{role: int(at) for role, at in re.findall(r"(\w+)=(\w+)", run)} for run in runs]


def test_two_readings_are_shown_and_each_can_be_chosen():
    rows = [(f"{drug}ol", f"{drug}itis", ["treats", "worsens"][at % 2]) for at, drug in enumerate("abcdef")]
    path = write("kg.tsv", lines(rows))
    with pytest.raises(InputError, match=r"aol \| aitis \| treats.*aol \| treats \| aitis") as refusal:
        read(path)
    first = [read(path, columns=columns).facts[0] for columns in advised(str(refusal.value))]
    assert first == [("aol", "aitis", "treats"), ("aol", "treats", "aitis")]


def test_facts_about_one_or_two_things_keep_their_order():
    rows = [(thing, name, f"{thing} {name}") for thing in ("car", "van") for name in ("colour", "price", "maker")]
    assert read(write("kg.tsv", lines(rows[:3] * 2))).facts == sorted(rows[:3])
    assert read(write("kg.tsv", lines(rows + rows[:1]))).facts == sorted(rows)


@pytest.mark.parametrize(
    "rows",
    [
        [*((*row, 1) for row in FACTS * 800), (*FALSE, -1)],
        [*((r, h, t, 1) for h, r, t in FACTS), ("has_part", "canoe", "wheel", 0)],
    ],
)
def test_ones_and_zeros_are_truths_or_weights_as_the_user_says(rows):
    path = write("kg.tsv", lines(rows))
    with pytest.raises(InputError, match="may mark a row as false") as refusal:
        read(path)
    as_truth, as_weight = (read(path, columns=columns) for columns in advised(str(refusal.value)))
    assert (as_truth.facts, as_truth.dropped["marked false"]) == (FACTS, 1)
    weights = {(edge.head, edge.relation, edge.tail): edge.weight for edge in as_weight.edges}
    assert weights == dict.fromkeys(FACTS, 1) | dict.fromkeys(weights.keys() - FACTS, rows[-1][3])
    assert len(weights) == len(FACTS) + 1


def test_other_columns_are_attributes_and_types_tell_entities_apart():
    header = ",head,head_type,relation,tail,tail_type,source,since\n"
    seen = read(write("kg.csv", header + "0,Hamlet,Film,character,Hamlet,Role,IMDb,\n"))
    (edge,) = seen.edges
    assert (edge.head_id, edge.tail_id) == ("Film:Hamlet", "Role:Hamlet")
    assert edge.attributes == {"source": "IMDb"}


def test_a_failed_formula_is_no_term():
    book = openpyxl.Workbook()
    for row in [("head", "relation", "tail"), *FACTS, ("canoe", "made_of", "#N/A"), ("#REF!", "made_of", "oak")]:
        book.active.append(row)
    book.save("kg.xlsx")
    seen = read("kg.xlsx")
    assert (seen.facts, seen.dropped) == (FACTS, {"spreadsheet error": 2})


def test_published_benchmarks(real_data):
    seen = read(real_data / "published/fb15k-237")
    assert ("american pie", "film film genre", "romance film") in seen.facts
    assert not seen.warnings
