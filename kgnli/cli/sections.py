"""Commands that edit params.yaml: `add`, `list` and `remove` for each noun."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import print_json, print_table, read_as, say

if TYPE_CHECKING:
    from kgnli.pipeline.paramsfile import ParamsFile
    from kgnli.pipeline.workspace import Workspace

Retrievals = Annotated[bool, typer.Option("--retrieval/--no-retrieval", help="Add a retrieval for each new pairing.")]
SplitFile = Annotated[str | None, typer.Option(metavar="FILE", help="A file, a URL or ARCHIVE::MEMBER.")]

kg = opt.group("The workspace's knowledge graphs.")
data = opt.group("The workspace's data sets of pairs.")
retrieval = opt.group("The workspace's retrievals: a data set, KGs and a method.")
run = opt.group("The workspace's runs: a model trained on a retrieval.")


@kg.command("add")
def add_kg(
    name: str,
    source: Annotated[str, typer.Argument(help="A file, a folder, a URL or ARCHIVE::MEMBER.")],
    *,
    licence: Annotated[str | None, typer.Option(help="Recorded in every parquet file made from this KG.")] = None,
    replace: opt.Replace = False,
    retrievals: Retrievals = True,
    as_json: opt.Json = False,
    reading: opt.Reading,
) -> None:
    """Check a KG's source, preview it, and add it."""
    from kgnli.kg.ingest import preview
    from kgnli.kg.reader import describe_dropped
    from kgnli.pipeline.edits import check_free, with_location, with_source
    from kgnli.pipeline.params import GraphParams
    from kgnli.pipeline.workspace import Workspace

    workspace = Workspace.current()
    check_free(workspace.file, "kgs", name, replace)
    file, path, member = with_location(workspace, workspace.file, name, source)
    entry = opt.given(source=path, member=member, licence=licence) | reading
    for at, names in enumerate(entry.get("names", ())):
        file, *place = with_location(workspace, file, f"{name}_names", names)
        entry["names"][at] = "::".join(filter(None, place))
    seen = preview(workspace.root / path, GraphParams.parse(entry).within(workspace.root))
    if not as_json:
        say(f"{read_as(seen.format, seen.notes)} The first facts:")
        for fact in seen.facts:
            say(f"  {fact['sentence']}")
        if seen.unread:
            say(f"Not read: {describe_dropped(seen.unread)}.")
    _save(workspace, with_source(file, "kgs", name, entry, retrievals), as_json, seen._asdict())


@data.command("add")
def add_data(
    name: str,
    train: SplitFile = None,
    dev: SplitFile = None,
    test: SplitFile = None,
    *,
    replace: opt.Replace = False,
    retrievals: Retrievals = True,
    as_json: opt.Json = False,
    table: opt.Table,
) -> None:
    """Check files of pairs, preview them, and add them as a data set."""
    from kgnli.pipeline.edits import check_free, with_location, with_source
    from kgnli.pipeline.params import NO_SPLIT, SPLITS, DatasetParams
    from kgnli.pipeline.workspace import Workspace
    from kgnli.retrieval.pairs import Pairs, open_pairs

    workspace = Workspace.current()
    file = workspace.file
    paths = dict.fromkeys(SPLITS, NO_SPLIT)
    members = {}
    check_free(file, "datasets", name, replace)
    for split, source in zip(SPLITS, (train, dev, test), strict=True):
        if source:
            file, paths[split], members[split] = with_location(workspace, file, name, source)
    entry = opt.given(**paths, members=opt.given(**members)) | table
    dataset = DatasetParams.parse(entry)
    seen = {}
    for split, path in dataset.splits.items():
        pairs = Pairs(open_pairs(workspace.root / path, members[split], dataset))
        first = next(pairs.batches(2)).to_pylist()
        seen[split] = {"pairs": pairs.count, "labels": pairs.labels, "first": first}
        if not as_json:
            say(f"{split}: {pairs.summary()}, read as {pairs.table.describe()}")
            for row in first:
                say(f"  {' | '.join(filter(None, (row['premise'], row['hypothesis'], row['label'])))}")
    _save(workspace, with_source(file, "datasets", name, entry, retrievals), as_json, {"splits": seen})


@retrieval.command("add")
def add_retrieval(
    name: str,
    dataset: Annotated[str, typer.Option("--data", help="The data set's name.")],
    kgs: Annotated[list[str], typer.Option("--kg", help="The names of one or more KGs.")],
    *,
    embed: Annotated[bool, typer.Option("--embed", help="Train HolE vectors too.")] = False,
    replace: opt.Replace = False,
    as_json: opt.Json = False,
    params: opt.RetrievalParams,
    scale: opt.Scale,
) -> None:
    """Add a retrieval."""
    from kgnli.pipeline.edits import check_free, retrieval_entry
    from kgnli.pipeline.workspace import Workspace

    workspace = Workspace.current()
    check_free(workspace.file, "retrievals", name, replace)
    entry = retrieval_entry(dataset, kgs, params) | opt.given(embed=embed or None) | scale
    entry |= {key: _stored_encoder(workspace, params[key]) for key in ("encoder", "reranker") if key in params}
    entry |= {"ranker": workspace.stored_path(params["ranker"])} if params.get("ranker", "fit") != "fit" else {}
    _save(workspace, workspace.file.with_entry("retrievals", name, entry), as_json)


@run.command("add")
def add_run(
    name: str,
    retrieval_name: Annotated[str, typer.Option("--retrieval", help="The retrieval's name.")],
    model: Annotated[str, typer.Option(help="Such as biecam, exbert, conseqnet or aligned_esim.")],
    knowledge: Annotated[str | None, typer.Option(help="retrieved, or a control: none or shuffled.")] = None,
    k: Annotated[int | None, typer.Option("-k", "--k", help="Take fewer facts than were retrieved.")] = None,
    seed: int | None = None,
    epochs: int | None = None,
    encoder: opt.Encoder = None,
    word_vectors: Annotated[str | None, typer.Option(help="A GloVe or word2vec file, URL or ARCHIVE::MEMBER.")] = None,
    others: opt.Others = None,
    replace: opt.Replace = False,
    as_json: opt.Json = False,
) -> None:
    """Add a run."""
    from kgnli.io.sources import Source
    from kgnli.pipeline.edits import check_free, with_location
    from kgnli.pipeline.workspace import Workspace

    workspace = Workspace.current()
    file = workspace.file
    member = None
    check_free(file, "runs", name, replace)
    if word_vectors:
        file, word_vectors, member = with_location(workspace, file, f"{name}_vectors", word_vectors)
        Source(workspace.root / word_vectors, member).file()
    entry = opt.given(retrieval=retrieval_name, model=model, knowledge=knowledge, k=k, seed=seed, epochs=epochs)
    entry |= opt.given(
        encoder=_stored_encoder(workspace, encoder), word_vectors=word_vectors, word_vectors_member=member
    )
    entry |= opt.other_params(others)
    _save(workspace, file.with_entry("runs", name, entry), as_json)


def _stored_encoder(workspace: "Workspace", encoder: str | None) -> str | None:
    from kgnli.embeddings.text.hub import pin

    return workspace.stored_path(encoder) if encoder and pin(encoder).hub_revision is None else encoder


def _save(workspace: "Workspace", edited: "ParamsFile", as_json: bool, preview: dict[str, Any] | None = None) -> None:
    """Save the file, and say what changed in it."""
    from kgnli.pipeline.params import NOUNS

    edited.save()
    changes = []
    for section in NOUNS:
        before = workspace.file.values[section]
        after = edited.values[section]
        for name in before | after:
            if before.get(name) != after.get(name):
                change = "added" if name not in before else "removed" if name not in after else "replaced"
                changes.append({"change": change, "section": section, "name": name})
    if as_json:
        print_json({**(preview or {}), "changes": changes})
        return
    for each in changes:
        say(f"{each['change'].capitalize()} the {NOUNS[each['section']]} '{each['name']}'.")
    say(f"{'' if changes else 'params.yaml is as it was. '}Run `dvc repro` to bring the outputs up to date.")


def _add_list_and_remove(commands: typer.Typer, section: str, stage: str) -> None:
    from kgnli.pipeline.workspace import Workspace

    @commands.command("list")
    def list_entries(as_json: opt.Json = False) -> None:
        """List them, with their params and whether each has been built."""
        workspace = Workspace.current()
        entries = {name: workspace.file.values[section][name] for name in getattr(workspace.params, section)}
        built = {name: workspace.out(stage, name).exists() for name in entries}
        if as_json:
            print_json([{"name": name, "built": built[name], **entry} for name, entry in entries.items()])
        elif not entries:
            say("There are none yet.")
        else:
            rows = [(name, "yes" if built[name] else "no", _in_a_line(entry)) for name, entry in entries.items()]
            print_table(("name", "built", "params"), rows)

    @commands.command("remove")
    def remove(
        name: str,
        force: Annotated[bool, typer.Option("--force", help="Also remove the entries that use it.")] = False,
        as_json: opt.Json = False,
    ) -> None:
        """Remove one from params.yaml. No file is deleted."""
        from kgnli.pipeline.edits import without

        workspace = Workspace.current()
        _save(workspace, without(workspace.file, section, name, force), as_json)


def _in_a_line(entry: dict[str, Any]) -> str:
    from kgnli.pipeline.params import NO_SPLIT

    shown = {key: "+".join(map(str, value)) if isinstance(value, list) else value for key, value in entry.items()}
    return "  ".join(f"{key}={value}" for key, value in shown.items() if value != NO_SPLIT)


_add_list_and_remove(kg, "kgs", "kg")
_add_list_and_remove(data, "datasets", "data")
_add_list_and_remove(retrieval, "retrievals", "retrieve")
_add_list_and_remove(run, "runs", "train")
