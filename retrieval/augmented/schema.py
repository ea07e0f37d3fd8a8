"""The augmented parquet's columns and metadata. `docs/parquet.md` describes them."""

from typing import NamedTuple

import pyarrow as pa

FORMAT_VERSION = 3
METADATA_KEY = b"kgnli"

SPAN = pa.struct(
    [("side", pa.string()), ("start", pa.int32()), ("end", pa.int32()), ("role", pa.string()), ("whole", pa.bool_())]
)
FACT = pa.struct(
    [
        ("kg", pa.string()),
        ("triple_id", pa.int64()),
        ("head", pa.string()),
        ("relation", pa.string()),
        ("tail", pa.string()),
        ("head_id", pa.string()),
        ("tail_id", pa.string()),
        ("weight", pa.float32()),
        ("sentence", pa.string()),
        ("side", pa.string()),
        ("score", pa.float32()),
        ("reason", pa.string()),
        ("spans", pa.list_(SPAN)),
        ("relevance", pa.float32()),
        ("fact_id", pa.string()),
        ("head_name", pa.string()),
        ("tail_name", pa.string()),
        ("attributes", pa.list_(pa.struct([("name", pa.string()), ("value", pa.string())]))),
    ]
)
KNOWLEDGE = pa.field("knowledge", pa.list_(FACT), nullable=False)
CHAIN = pa.struct([("facts", pa.list_(pa.int32())), ("end", pa.string()), ("score", pa.float32())])
CHAINS = pa.field("chains", pa.list_(CHAIN), nullable=False)
NOTE = pa.field("retrieval_note", pa.string())
VERDICT = (
    pa.field("answers", pa.list_(pa.string())),
    pa.field("answer_type", pa.string()),
    pa.field("confidence", pa.float64()),
    pa.field("reading", pa.string()),
    pa.field("sparql", pa.string()),
)
RETRIEVED = (KNOWLEDGE, CHAINS, NOTE, *VERDICT)  # The columns of every method.
PAIR_COLUMNS = ("id", "premise", "hypothesis", "label")
GOLD = "gold"  # A carried column; where the source has lists in it, they are kept as JSON text.
GOLD_ANSWERS = "gold_answers"  # The source's own `answers`.
# A source's columns never take these names, whichever method or command wrote the file.
RESERVED = (
    *PAIR_COLUMNS,
    GOLD_ANSWERS,
    *(column.name for column in RETRIEVED),
    *("premise_concepts", "hypothesis_concepts", "premise_linked", "hypothesis_linked"),
    *("prediction", "probabilities", "effects", "truncated", "choice_facts"),
)


class Output(NamedTuple):
    """What a method gives. The metadata has it, so that no reader of the file needs to know the method."""

    scored: bool = True
    per_side: bool = False  # k counts each side's facts on their own.
    graphs: bool = False  # Each side's concepts and all their edges, and no ranked list.
    added_concepts: bool = False  # The graphs hold concepts that the text does not name, which have no order.
    relevance: bool = False  # Each fact has one, so it can abstain.
