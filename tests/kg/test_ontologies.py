import json

import pyoxigraph as ox
import pytest

from kgnli.io.errors import InputError
from tests.helpers import write
from tests.kg.reading import FACTS, read

OBO = "http://purl.obolibrary.org/obo/"
PREFIXES = f"""@prefix : <http://example.org/> . @prefix obo: <{OBO}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix dc: <http://purl.org/dc/terms/> . @prefix in: <http://www.geneontology.org/formats/oboInOwl#> .
"""
IN_OBO = r"""format-version: 1.2
date: 2020

[Term]
id: X:1
name: petal
def: "A \"showy\" leaf." [ISBN:1 2 3]
exact_synonym: "corolla leaf" []
xref: not an id
is_a: X:2 {source="Y:1"} ! leaf
relationship: part_of X:3 ! flower
[Term]
id: X:2
name: leaf ! a comment

[Term]
id: X:3
name: flower
intersection_of: X:5
intersection_of: BFO:0000051 X:1

[Term]
id: X:4
name: obsolete bloom
is_a: X:2
is_obsolete: true

[Term]
id: X:5
name: shoot

[Typedef]
id: part_of
name: part of
is_transitive: true
"""
IN_OWL = """<http://example.org/o> a owl:Ontology ; dc:title "Plants" ; dc:license :cc0 .
obo:X_1 a owl:Class ; rdfs:label "petal" ; obo:IAO_0000115 'A "showy" leaf.' ; in:hasExactSynonym "corolla leaf" ;
    in:hasDbXref "Y:1" ; dc:creator "me" ;
    rdfs:subClassOf obo:X_2, [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom obo:X_3 ],
        [ a owl:Restriction ; owl:onProperty obo:BFO_0000051 ; owl:allValuesFrom obo:X_5 ] .
[] a owl:Axiom ; owl:annotatedSource obo:X_1 ; rdfs:label "a source" ; :by :me .
obo:X_2 a owl:Class ; rdfs:label "leaf", "Blatt"@de ; rdfs:subClassOf owl:Thing .
obo:X_3 a owl:Class ; rdfs:label "flower" ;
    owl:equivalentClass [ owl:intersectionOf ( obo:X_5
        [ owl:onProperty obo:BFO_0000051 ; owl:someValuesFrom obo:X_1 ] ) ] .
obo:X_4 a owl:Class ; rdfs:label "obsolete bloom" ; rdfs:subClassOf obo:X_2 ; owl:deprecated true .
obo:X_5 a owl:Class ; rdfs:label "shoot" .
"""
METAS = {
    1: {"definition": {"val": 'A "showy" leaf.'}, "synonyms": [{"val": "corolla leaf"}], "xrefs": [{"val": "Y:1"}]},
    4: {"deprecated": True},
}
IN_JSON = {
    "nodes": [
        {"id": f"{OBO}X_{at}", "lbl": name, "type": "CLASS", "meta": METAS.get(at)}
        for at, name in enumerate(["petal", "leaf", "flower", "obsolete bloom", "shoot"], 1)
    ],
    "edges": [
        {"sub": f"{OBO}X_1", "pred": "is_a", "obj": "X:2"},
        {"sub": f"{OBO}X_4", "pred": "is_a", "obj": f"{OBO}X_2"},
        {"sub": f"{OBO}X_1", "pred": f"{OBO}BFO_0000050", "obj": f"{OBO}X_3"},
    ],
    "logicalDefinitionAxioms": [
        {
            "definedClassId": "X:3",
            "genusIds": ["X:5"],
            "restrictions": [{"propertyId": "BFO:0000051", "fillerId": "X:1"}],
        }
    ],
}


def serialised(turtle, syntax):
    return ox.serialize(ox.parse(PREFIXES + turtle, ox.RdfFormat.TURTLE), format=syntax).decode()


FORMS = {
    "plants.obo": IN_OBO,
    "plants.json": json.dumps({"graphs": [IN_JSON]}),
    "turtle.owl": PREFIXES + IN_OWL,
    "plants.owl": serialised(IN_OWL, ox.RdfFormat.RDF_XML),
    "plants.jsonld": serialised(IN_OWL, ox.RdfFormat.JSON_LD),
    "plants.nt": serialised(IN_OWL, ox.RdfFormat.N_TRIPLES),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("as_windows_saves_it", [False, True])
def test_every_form_of_an_ontology_gives_the_same_facts_and_entities(name, as_windows_saves_it):
    text = "\ufeff" + FORMS[name].replace("\n", "\r\n") if as_windows_saves_it else FORMS[name]
    seen = read(write("no-suffix" if as_windows_saves_it else name, text))
    assert seen.facts == [
        ("flower", "has part", "petal"),
        ("flower", "subClassOf", "shoot"),
        ("petal", "part of", "flower"),
        ("petal", "subClassOf", "leaf"),
    ]
    assert seen.entities["petal"] == (f"{OBO}X_1", "petal", ("corolla leaf",), (), 'A "showy" leaf.')
    assert seen.dropped["about an obsolete term"]
    assert seen.dropped["bookkeeping"]


def test_obo_names_may_hold_braces_and_instances_have_a_class():
    text = '[Term]\nid: C:1\nname: 2-{[a]b}ol\nis_a: C:2\n\n[Term]\nid: C:2\nname: ol {by="me"}\n'
    seen = read(write("kg.obo", text + "[Instance]\nid: C:3\nname: sample\ninstance_of: C:2\n"))
    assert seen.facts == [("2-{[a]b}ol", "subClassOf", "ol"), ("sample", "type", "ol")]


def test_a_term_of_another_ontology_takes_its_name_from_the_comment():
    text = "[Term]\nid: C:1\nname: neuron\nrelationship: part_of UBERON:1 ! brain\n"
    assert read(write("kg.obo", text)).facts == [("neuron", "part_of", "brain")]


def test_a_thesaurus_keeps_its_hierarchy_once_and_none_of_its_notes():
    text = """:s a skos:ConceptScheme ; dc:title "Stars" ; skos:hasTopConcept :c2 .
    :c1 a skos:Concept ; xl:prefLabel [ xl:literalForm "Pulsars"@en ] ; xl:altLabel [ xl:literalForm "PSR"@en ] ;
        skos:broader :c2 ; skos:inScheme :s ; dc:modified "2020" ; skos:exactMatch <http://other.org/9> ;
        skos:editorialNote [ dc:title "Check" ; :by :me ] .
    :c2 a skos:Concept ; skos:prefLabel "Stars"@en ; skos:narrower :c1, :c3 . :c3 skos:prefLabel "Giants"@mul .
    [] dc:title "Left behind" ; dc:creator :me .
    :b a :Book ; dc:title "Cosmos" ; dc:creator :Carl_Sagan ."""
    seen = read(write("kg.ttl", PREFIXES + text))
    assert seen.facts == [
        ("cosmos", "creator", "carl sagan"),
        ("cosmos", "type", "book"),
        ("giants", "broader", "stars"),
        ("pulsars", "broader", "stars"),
    ]
    assert (seen.entities["Pulsars"].aliases, seen.entities["Cosmos"].types) == (("PSR",), ("Book",))


def test_two_things_of_one_name_stay_two():
    seen = read(write("kg.ttl", PREFIXES + ':a rdfs:label "Hamlet" ; :character :b, :a . :b rdfs:label "Hamlet" .'))
    assert (seen.facts, seen.dropped["self-loop"]) == ([("hamlet", "character", "hamlet")], 1)


def test_json_ld_with_the_context_of_schema_org():
    film = {
        "@context": "https://schema.org",
        "name": "Alien",
        "director": {"name": "Ridley Scott"},
        "url": "http://a.b",
    }
    assert read(write("film.json", json.dumps(film))).facts == [("alien", "director", "ridley scott")]


XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://e.org/">{}</rdf:RDF>'
CAFE = '<rdf:Description rdf:about="&e;café"><sells>thé</sells></rdf:Description>'


def test_rdf_xml_in_its_declared_encoding_with_entities():
    start = "<?xml version='1.0' encoding='ISO-8859-1'?>\n<!DOCTYPE rdf:RDF [<!ENTITY e 'http://e.org/'>]>\n"
    assert read(write("kg.rdf", (start + XML.format(CAFE)).encode("latin-1"))).facts == [("café", "sells", "thé")]


def dump(*faults, good=300):
    rows = [f"<http://e.org/a{at}> <http://e.org/near> <http://e.org/b> .\n" for at in range(good)]
    return "".join([*rows[:2], *(f"{fault}\n" for fault in faults), *rows[2:]])


BAD_ESCAPE, UNCLOSED = (
    r"<http://e.org/\"x> <http://e.org/p> <http://e.org/b> .",
    "<http://e.org/a> <http://e.org/p> <b .",
)


@pytest.mark.parametrize("name", ["kg.nt", "kg.ttl", "kg.nq"])
def test_a_dump_loses_only_its_invalid_lines(name):
    seen = read(write(name, dump(BAD_ESCAPE, UNCLOSED)))
    assert (len(seen.facts), seen.dropped) == (300, {"invalid line": 2})
    assert "skipped 2 of 302 lines. The first is line 3" in seen.warnings


def test_too_many_invalid_lines_are_refused_with_a_share_that_works():
    path = write("kg.nt", dump(BAD_ESCAPE, BAD_ESCAPE, good=8))
    with pytest.raises(InputError, match=r"line 3: .* 2 of 10 lines .*--max-skipped 0\.21"):
        read(path)
    assert len(read(path, max_skipped=0.21).facts) == 8
    with pytest.raises(InputError, match="line 3"):
        read(write("kg.nt", dump(BAD_ESCAPE)), max_skipped=0)


LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(9))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("kg.obo", "[Term]\nid: X:1\nxref: a\nrelationship: part_of\n", "line 4: not valid OBO"),
        ("kg.json", '{"graphs": [{"edges": [{"sub": "a"}]}]}', "'pred' is missing"),
        ("kg.owl", XML.format("\n")[:-10], "line 2: not valid RDF/XML"),
        ("kg.owl", f"<!DOCTYPE r [{LAUGHS}]>{XML.format('')}", "KGNLI_MAX_LINE"),
        (
            "kg.owl",
            '<?xml version="1.0"?><Ontology xmlns="http://www.w3.org/2002/07/owl#"><Class/></Ontology>',
            "robot convert",
        ),
        ("kg.owl", "Prefix(:=<http://e.org/>)\nOntology(SubClassOf(", "robot convert"),
        ("kg.jsonld", '{"@context": "terms.jsonld", "name": "a"}', "is in another file"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named(name, text, message):
    with pytest.raises(InputError, match=message):
        read(write(name, text))


def test_a_table_of_statements_is_read_as_rdf():
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    rows = [f'<http://e.org/{at}>\t<http://e.org/{row[1]}>\t"{row[2]}"@en' for at, row in enumerate(FACTS)]
    rows += [f'<http://e.org/{at}>\t{label}\t"{row[0]}"' for at, row in enumerate(FACTS)]
    assert read(write("kg.tsv", "\n".join(["?a\t?b\t?c", *rows]))).facts == FACTS


def test_the_symptom_ontology_in_three_forms(real_data):
    first, *others = (read(path) for path in sorted((real_data / "published/symptoms").iterdir()))
    assert len(first.facts) == 898
    assert "back pain" in first.entities["backache"].aliases
    assert [[vars(edge) for edge in each.edges] for each in others] == [[vars(edge) for edge in first.edges]] * 2
