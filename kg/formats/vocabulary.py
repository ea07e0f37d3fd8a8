"""What the common RDF vocabularies' properties are for: naming a thing, describing it, or keeping the books."""

from kgnli.kg.identifiers import OBO, TEMPLATES

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
FOAF = "http://xmlns.com/foaf/0.1/"
SCHEMA = ("http://schema.org/", "https://schema.org/")
DUBLIN_CORE = ("http://purl.org/dc/terms/", "http://purl.org/dc/elements/1.1/")
WIKIBASE = "http://wikiba.se/ontology#"
W3C = (RDF, RDFS, OWL, SKOS, SKOS_XL)


def _in(namespaces: str | tuple[str, ...], names: str) -> list[str]:
    spaces = (namespaces,) if isinstance(namespaces, str) else namespaces
    return [space + name for name in names.split() for space in spaces]


def _ranked(*properties: str) -> dict[str, int]:
    """Spaced, so that a language's rank can be added."""
    return {each: 10 * at for at, each in enumerate(properties)}


TYPE = f"{RDF}type"
SUBCLASS = f"{RDFS}subClassOf"
LABEL = f"{RDFS}label"
DEPRECATED = f"{OWL}deprecated"
DEFINITION = f"{OBO}IAO_0000115"
SYNONYM = f"{OBO_IN_OWL}hasExactSynonym"
COMMENT = f"{RDFS}comment"
EQUIVALENT = f"{OWL}equivalentClass"
LITERAL_FORM = f"{SKOS_XL}literalForm"
ON_PROPERTY = f"{OWL}onProperty"
INTERSECTION = f"{OWL}intersectionOf"
VALUE = f"{RDF}value"
FIRST = f"{RDF}first"
REST = f"{RDF}rest"

LABELS = _ranked(
    LABEL, *_in((SKOS, SKOS_XL), "prefLabel"), *_in((*SCHEMA, FOAF), "name"), *_in(DUBLIN_CORE, "title"),
    "http://rdf.freebase.com/ns/type.object.name",
)  # fmt: skip
ALIASES = {
    *_in((SKOS, SKOS_XL), "altLabel hiddenLabel"),
    *_in(OBO_IN_OWL, "hasExactSynonym hasRelatedSynonym hasNarrowSynonym hasBroadSynonym hasSynonym"),
    *_in(OBO, "IAO_0000118 IAO_0000111"),
    *_in(SCHEMA, "alternateName"),
    *_in(DUBLIN_CORE, "alternative"),
    f"{FOAF}nick",
}
DESCRIPTIONS = _ranked(
    DEFINITION, f"{SKOS}definition", *_in((*SCHEMA, *DUBLIN_CORE), "description"), COMMENT,
    "http://dbpedia.org/ontology/abstract", f"{SKOS}scopeNote",
)  # fmt: skip

# An OWL restriction with one of these says that the relation holds. `allValuesFrom` only says what it is limited to.
FILLERS = set(_in(OWL, "someValuesFrom hasValue"))
AT_MOST = set(_in(OWL, "maxQualifiedCardinality qualifiedCardinality maxCardinality cardinality"))
AT_LEAST = set(_in(OWL, "minQualifiedCardinality qualifiedCardinality"))
CLASS_EXPRESSIONS = {*FILLERS, *AT_LEAST, *AT_MOST, f"{OWL}onClass", ON_PROPERTY, INTERSECTION, FIRST, REST}
NEGATIVE_ASSERTION = f"{OWL}NegativePropertyAssertion"

# A node that stands for a statement names it whole, as in RDF 1.2, or by its three parts.
REIFIES = f"{RDF}reifies"
STATEMENT_PARTS = {
    part: at % 3
    for at, part in enumerate(
        (*_in(RDF, "subject predicate object"), *_in(OWL, "annotatedSource annotatedProperty annotatedTarget"))
    )
}

# Properties that only mirror another.
INVERSES = {f"{SKOS}narrower": f"{SKOS}broader", f"{SKOS}narrowerTransitive": f"{SKOS}broaderTransitive"}
SENTENCES = {TYPE: TEMPLATES["type"], SUBCLASS: TEMPLATES["subClassOf"]}
# An ontology often uses these without importing their labels.
RELATION_NAMES = {
    f"{OBO}BFO_0000050": "part of", f"{OBO}BFO_0000051": "has part", f"{OBO}BFO_0000066": "occurs in",
    f"{OBO}RO_0002202": "develops from", f"{OBO}RO_0002211": "regulates", f"{OBO}RO_0000087": "has role",
}  # fmt: skip

# Things of these types describe the file, and nothing that is said of them is a fact.
RECORDS = {
    *_in(OWL, "Ontology Axiom Annotation AnnotationProperty AllDisjointClasses AllDifferent"),
    *_in(OBO_IN_OWL, "Subset SynonymType DbXref Synonym Definition"),
    f"{SKOS}ConceptScheme",
    f"{SKOS_XL}Label",
}
OBSOLETE = {f"{OWL}DeprecatedClass", f"{OBO_IN_OWL}ObsoleteClass"}
TERMS = {*_in((OWL, RDFS), "Class"), f"{SKOS}Concept", f"{RDF}Property", *_in(OWL, "ObjectProperty DatatypeProperty")}
NOTES = set(_in(SKOS, "note editorialNote changeNote historyNote scopeNote definition example"))
_SKOS_BOOKS = {*NOTES, *_in(SKOS, "inScheme hasTopConcept topConceptOf notation")}
_RDFS_BOOKS = set(_in(RDFS, "isDefinedBy domain range subPropertyOf"))
_OWL_FACTS = set(_in(OWL, "sameAs differentFrom equivalentClass disjointWith"))
_EDITING = (*DUBLIN_CORE, "http://www.w3.org/ns/prov#", "http://purl.org/pav/", "http://www.w3.org/2003/06/sw-vocab")
_DUBLIN_CORE_FACTS = set(_in(DUBLIN_CORE, "isPartOf hasPart requires relation"))
_DBPEDIA_BOOKS = ("wikiPageID", "wikiPageRevisionID", "wikiPageLength", "wikiPageUsesTemplate", "wikiPageOutDegree")

PAGES = {"depiction", "thumbnail", "homepage", "isPrimaryTopicOf", "wasDerivedFrom", "wikiPageExternalLink"}
PAGES |= {"image", "url", "logo", "page", "mainEntityOfPage"}
MAPPINGS = {
    *_in((OWL, *SCHEMA), "sameAs"),
    *_in(SKOS, "exactMatch closeMatch broadMatch narrowMatch relatedMatch"),
    f"{RDFS}seeAlso",
    EQUIVALENT,
}
# Wikidata's full dumps repeat each fact as a statement node, with references and values.
WIKIDATA_RECORDS = tuple(_in("http://www.wikidata.org/", "entity/statement/ reference/ value/"))


def is_bookkeeping(predicate: str) -> bool:
    if predicate.startswith(OWL):
        return predicate not in _OWL_FACTS
    if predicate.startswith("http://www.wikidata.org/prop/"):
        return "/prop/direct/" not in predicate
    return (
        predicate in _SKOS_BOOKS
        or predicate in _RDFS_BOOKS
        or predicate.startswith((OBO_IN_OWL, SKOS_XL, WIKIBASE))
        or predicate.endswith(_DBPEDIA_BOOKS)
    )


def is_about_editing(predicate: str) -> bool:
    """A book's `dcterms:creator` is a fact, but a class's or a concept's is who typed it in."""
    return predicate.startswith(_EDITING) and predicate not in _DUBLIN_CORE_FACTS
