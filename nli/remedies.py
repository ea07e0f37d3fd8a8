"""What to try when facts give a model no gain. `docs/results.md` has the evidence for each."""

from collections.abc import Iterator, Sequence

_FEW_PAIRS = 2000


def what_to_try(model: str, method: str, kgs: Sequence[str], training_pairs: int) -> str:
    return f"Try {'; or '.join(_remedies(model, method, kgs, training_pairs))}."


def _remedies(model: str, method: str, kgs: Sequence[str], training_pairs: int) -> Iterator[str]:
    if method == "subgraph":
        yield f"a model that reads relations, such as biecam or exbert, as {model} sees only concepts"
    elif method != "paths":
        yield "a few facts that join the two sides (method: paths, lemmas: true, k: 6)"
    if not any("wordnet" in name.lower() for name in kgs):
        yield "WordNet beside this KG"
    if training_pairs > _FEW_PAIRS:
        yield "fewer training pairs (train_share), where facts have more to add"
    yield "a test set that needs what the KG knows (kgnli show tells what each pair got)"
