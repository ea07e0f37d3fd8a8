import unicodedata

import pytest

from kgnli.io.errors import InputError
from tests.helpers import read_graph, rows_of, write

CLEAN = "head,relation,tail,weight\ncafé,IsA,place,0.5\nhot dog,MadeOf,meat,2\n"
FACTS = [("café", "IsA", "place", 0.5), ("hot dog", "MadeOf", "meat", 2.0)]
BODY = CLEAN.partition("\n")[2]

AS_USERS_SAVE_IT = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("0.5", "0,5"),
    "title": 'My "graph, v2\n\n,,,\n' + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,,\n\n"),
    "other case": CLEAN.replace("head,relation,tail", "HEAD,Relation,Tail").replace("hot dog", "Hot_Dog"),
    "spaces": CLEAN.replace(",", " , "),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "no header": BODY,
    "no header, semicolons": BODY.replace(",", ";").replace("0.5", "0,5"),
    "other names and order": "Score,Object,note,Subject,Predicate\n0.5,place,,café,IsA\n2,meat,x,hot dog,MadeOf\n",
    "as R does": '"head"\t"relation"\t"tail"\t"weight"\n"café"\t"IsA"\t"place"\t0.5\n"hot dog"\t"MadeOf"\t"meat"\t2\n',
    "joined with cat": CLEAN + CLEAN,
}


@pytest.mark.parametrize("text", AS_USERS_SAVE_IT.values(), ids=AS_USERS_SAVE_IT)
def test_the_same_facts_however_saved(text):
    assert rows_of(read_graph(write("kg.csv", text)), "head", "relation", "tail", "weight") == FACTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("head,relation,tail\n", "no facts were found"),
        ("head,relation,tail\na,r,b\nc,r\n", "line 3: expected 3 columns, found 2"),
        ("a\tr\tb\nc\tr\td\te\n", "line 2: expected 3 columns, found 4"),
        ("a\tb\nc\td\n", "line 1: .*columns"),
        ('head,relation,tail\na,r,"b\nc,r,d\n', "line 2: a quoted cell is not closed"),
        ("head,relation,thing\na,r,b\n", "line 1: no column for the tail"),
        ("left,relation,right\na,r,b\n", "line 1: .*neither a known header"),
        ("head,head,relation,tail\na,b,r,c\n", "two columns are named 'head'"),
        ("My graph\na,r,b\n", "line 1: .*title"),
        ("a,b;c,d;e\n", "could be separated by"),
        ('[{"head": "a", "relation": "r", "tail": "b"}, 7]', "item 2: '7' is no JSON object"),
        ('{"head": "a", "relation": "r", "tail": "b"}\n{"head": "a"}', "line 2: 'relation' is missing"),
        ('{"head": ' + "[" * 5000, "KGNLI_MAX_NESTING"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read_graph(write("kg.csv", text))


def test_odd_names_are_text():
    graph = read_graph(write("kg.tsv", 'nan\tis_inverse\tnull\n007\tIsA\th2o\n5" nail\tIsA\t"thing\n'))
    assert rows_of(graph) == [("007", "IsA", "h2o"), ('5" nail', "IsA", '"thing'), ("nan", "is_inverse", "null")]


def test_a_relation_in_another_case_takes_the_commonest_spelling():
    graph = read_graph(write("kg.csv", "a,USEDFOR,b\na,UsedFor,b\nc,usedfor,d\ne,UsedFor,f\n"))
    assert rows_of(graph, "sentence") == [("a is used for b",), ("c is used for d",), ("e is used for f",)]


def test_columns_by_name_or_number():
    named = read_graph(
        write("a.csv", "whole,how,part\ncar,HasA,wheel\n"), columns={"head": "Whole", "relation": "how", "tail": 3}
    )
    numbered = read_graph(write("b.csv", "wheel,car,HasA\n"), columns={"head": 2, "relation": 3, "tail": 1})
    assert rows_of(named) == rows_of(numbered) == [("car", "HasA", "wheel")]
