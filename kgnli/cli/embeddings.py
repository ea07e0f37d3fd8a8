"""The commands on a whole graph's embeddings."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import print_json, print_table, say
from kgnli.cli.retriever_spec import RetrieverSpec

if TYPE_CHECKING:
    from kgnli.link_prediction import Embeddings, Found

Folder = Annotated[Path, typer.Option("--embeddings", metavar="DIR", help="What `kgnli embed` wrote.")]
Count = Annotated[int, typer.Option("-k", min=1, help="How many to list.")]
_TITLES = {"mrr": "MRR", "hits_at_1": "Hits@1", "hits_at_3": "Hits@3", "hits_at_10": "Hits@10"}


def embed(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    kg: opt.KGs = None,
    model: Annotated[str | None, typer.Option(help="Any of PyKEEN's, such as transe. [default: hole]")] = None,
    dim: Annotated[int | None, typer.Option(help="A vector's length. [default: 200]")] = None,
    epochs: Annotated[int | None, typer.Option(help="At most. [default: 100]")] = None,
    projector: Annotated[bool | None, typer.Option("--projector", help="Add TensorBoard's projector files.")] = None,
    device: opt.Device = None,
    others: opt.Others = None,
    *,
    as_json: opt.Json = False,
    reading: opt.Reading,
) -> None:
    """Train vectors for every entity of a KG, for `similar` and `complete`."""
    from kgnli.link_prediction import Embeddings

    options = opt.given(model=model, dim=dim, epochs=epochs, projector=projector, device=device)
    found = Embeddings.train(
        RetrieverSpec(kg or [], None, {}, reading).sources(), output, **options | opt.other_params(others)
    )
    metrics = found.metrics
    if as_json:
        print_json({"output": str(output), **metrics, "notes": found.notes})
        return
    if metrics["model"]:
        rows = [
            (title, *(f"{metrics[key][name]:.3f}" for name in _TITLES))
            for key, title in (("model", "the embeddings"), ("baseline", "the commonest answers"))
        ]
        print_table((f"{metrics['held_out']:,} facts held out", *_TITLES.values()), rows)
        say()
    for note in found.notes:
        say(note)
    if metrics["left_out"]:
        say(f"Left out {metrics['left_out']:,} facts: sentences, repeats, and those whose value no other fact has.")
    say(f"Wrote {metrics['entities']:,} entities' vectors. Use them with --embeddings {shlex.quote(str(output))}")


def similar(
    name: Annotated[str, typer.Argument(help="An entity's name, alias or id.")],
    folder: Folder,
    kind: Annotated[str | None, typer.Option("--type", help="Only entities of this type.")] = None,
    k: Count = 10,
    kg: opt.KGs = None,
    as_json: opt.Json = False,
) -> None:
    """List the entities that are most like one."""
    found = _opened(folder, kg).similar(name, k, kind)
    rows = [(each.name, each.type or "", each.id * (each.id != each.name), f"{each.cosine:.2f}") for each in found]
    _print("similar", found, ("name", "type", "id", "cosine"), rows, as_json)


def complete(
    name: Annotated[str | None, typer.Argument(help="An entity. Without one, doubtful facts are listed.")] = None,
    relation: Annotated[str | None, typer.Argument(help="By default, those that entities like it have.")] = None,
    *,
    folder: Folder,
    direction: Annotated[str, typer.Option(help="out if the entity is the head, in, or both.")] = "both",
    k: Count = 10,
    kg: opt.KGs = None,
    as_json: opt.Json = False,
) -> None:
    """Predict facts that a KG lacks, or list the stated ones that look most doubtful."""
    if name is None:
        doubts = _opened(folder, kg).doubtful(k)
        listed = [(each.sentence, f"{each.plausibility:.1f}") for each in doubts]
        _print("doubtful", doubts, ("stated, but doubtful", "plausibility"), listed, as_json)
        return
    way: Any = direction
    embeddings = _opened(folder, kg)
    found = embeddings.complete(name, relation, k, way) if relation else embeddings.missing(name, k)
    rows = [
        (
            f"{each.head} -{each.relation}-> {each.tail}",
            "" if each.probability is None else f"{each.probability:.2f}",
            "; ".join(each.support),
        )
        for each in found
    ]
    _print("predictions", found, ("predicted, not stated", "probability", "joined by"), rows, as_json)


def _opened(folder: Path, kgs: list[str] | None) -> "Embeddings":
    from kgnli.graphs import locate
    from kgnli.link_prediction import Embeddings

    embeddings = Embeddings(folder)
    note = embeddings.check([each.open() for each in locate(kgs)]) if kgs else None
    embeddings.notes += [note] if note else []
    return embeddings


def _print(key: str, found: "Found[Any]", header: tuple[str, ...], rows: list[Any], as_json: bool) -> None:
    if as_json:
        print_json({key: [each._asdict() for each in found], "note": found.note})
        return
    filled = [at for at in range(len(header)) if any(row[at] for row in rows)]
    if rows:
        print_table([header[at] for at in filled], ([row[at] for at in filled] for row in rows))
    if found.note or not rows:
        say(found.note or "There are none.")
