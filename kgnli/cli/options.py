"""Options that several commands share, singly and in groups."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kgnli.cli.command import Commands
from kgnli.cli.option_groups import OptionGroup
from kgnli.cli.retriever_spec import RetrieverSpec
from kgnli.io.errors import InputError
from kgnli.retrieval.methods.registry import DEFAULT_METHOD, METHODS

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Pairs = Annotated[str, typer.Argument(help="A file of pairs, or ARCHIVE::MEMBER.")]
Output = Annotated[Path, typer.Option("-o", "--output", help="The parquet file to write.")]
Replace = Annotated[bool, typer.Option("--replace", help="Replace the entry of this name.")]
KGs = Annotated[list[str] | None, typer.Option("--kg", help="One or more KG files, or names of the workspace's KGs.")]
Method = Annotated[str | None, typer.Option(help=f"{', '.join(METHODS)}. [default: {DEFAULT_METHOD}]")]
K = Annotated[
    int | None, typer.Option("-k", "--k", help="The most facts for a pair (heuristic: a side). [default: 10]")
]
Hops = Annotated[str | None, typer.Option(help="subgraph's kind: concepts, one_hop or two_hop. [default: concepts]")]
Encoder = Annotated[str | None, typer.Option(help="A Hugging Face model's name or folder. [default: MiniLM]")]
Reranker = Annotated[str | None, typer.Option(help="A cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2.")]
Ranker = Annotated[str | None, typer.Option(metavar="DIR", help="What `kgnli fit` learnt from your examples.")]
Abstain = Annotated[bool | None, typer.Option("--abstain/--no-abstain", help="Leave out facts of low relevance.")]
QueryPrefix = Annotated[str | None, typer.Option(help="What the encoder expects before a text, such as 'query: '.")]
PassagePrefix = Annotated[str | None, typer.Option(help="What the encoder expects before a fact.")]
Precision = Annotated[str | None, typer.Option(help="auto, float32 or bfloat16. [default: auto]")]
Device = Annotated[str | None, typer.Option(help="auto, cpu, cuda or mps. [default: auto]")]
Workers = Annotated[int | None, typer.Option(help="Share the work among this many local Dask workers.")]
Scheduler = Annotated[str | None, typer.Option(help="Use the workers of this Dask scheduler, as tcp://HOST:PORT.")]
Lemmas = Annotated[bool | None, typer.Option("--lemmas/--no-lemmas", help="Let words match their lemmas too.")]
Relations = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Use only this relation's facts.")]
DroppedRelations = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Leave this relation's facts out.")]
Like = Annotated[str | None, typer.Option("--retrieval", help="Start from the KGs and params of this retrieval.")]
Others = Annotated[
    list[str] | None, typer.Option("--set", metavar="PARAM=VALUE", help="Any other param, with its value as YAML.")
]
Format = Annotated[str | None, typer.Option("--format", help="Overrides the format that is detected.")]
Templates = Annotated[
    list[str] | None,
    typer.Option(metavar="RELATION=TEXT", help="A relation's sentence, such as 'directed_by={tail} directed {head}'."),
]
Names = Annotated[list[str] | None, typer.Option(metavar="FILE", help="Names, aliases and types for ids or relations.")]
Sentences = Annotated[str | None, typer.Option(help="english, or thesis for the thesis's wording. [default: english]")]
NameColumns = Annotated[
    list[str] | None,
    typer.Option(metavar="TYPE=COLUMN", help="What names the things of a type or table, such as 'Person=first+last'."),
]
MaxSkipped = Annotated[
    float | None, typer.Option(metavar="SHARE", help="Of an RDF dump's lines, how many may be invalid. [default: 0.01]")
]
Seed = Annotated[int | None, typer.Option(help="For the heuristic's random choices. [default: 0]")]
Language = Annotated[str | None, typer.Option(help="The KG's language, and so its stop words. [default: en]")]
Encoding = Annotated[str | None, typer.Option(help="The text's encoding, such as cp1252. [default: utf-8]")]
KGEncoding = Annotated[str | None, typer.Option(help="The KGs' encoding; --encoding is the pairs'.")]
Delimiter = Annotated[str | None, typer.Option(help="The character between cells, or `tab` or `space`.")]
Header = Annotated[bool | None, typer.Option(help="Whether the table has a header.")]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet.")]
Columns = Annotated[
    list[str] | None, typer.Option(metavar="ROLE=NAME", help="A role's column, by name or number from 1.")
]


def group(description: str, no_args_is_help: bool = True) -> typer.Typer:
    return Commands(
        help=description,
        no_args_is_help=no_args_is_help,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def _print_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        print(f"kgnli {metadata.version('kgnli')}")
        raise typer.Exit


def version(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set. The others keep the defaults of the params' schema."""
    return {name: value for name, value in options.items() if value not in (None, {})}


def assignments(items: list[str] | None, option: str) -> dict[str, str]:
    parts = [item.partition("=") for item in items or ()]
    for key, equals, _ in parts:
        if not equals:
            raise InputError(f"{option} {key} has no '='", f"Write it as {option} KEY=VALUE.")
    return {key.strip(): value for key, _, value in parts}


def other_params(items: list[str] | None) -> dict[str, Any]:
    """What `--set` gave."""
    if not items:
        return {}
    from kgnli.pipeline.paramsfile import parse_value

    return {key: parse_value(value) for key, value in assignments(items, "--set").items()}


def table_options(
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    header: Header = None,
    sheet: Sheet = None,
    column: Columns = None,
) -> dict[str, Any]:
    roles = {role: int(name) if name.isdecimal() else name for role, name in assignments(column, "--column").items()}
    return given(encoding=encoding, delimiter=delimiter, header=header, sheet=sheet, columns=roles)


def _kg_options(
    names: Names = None,
    name_column: NameColumns = None,
    format_name: Format = None,
    language: Language = None,
    template: Templates = None,
    sentences: Sentences = None,
    max_skipped: MaxSkipped = None,
) -> dict[str, Any]:
    options = given(names=names or None, format=format_name, language=language, max_skipped=max_skipped)
    options |= given(name_columns=assignments(name_column, "--name-column"))
    return options | given(templates=assignments(template, "--template"), sentences=sentences)


def _retrieval_params(
    method: Method = None,
    k: K = None,
    hops: Hops = None,
    encoder: Encoder = None,
    reranker: Reranker = None,
    precision: Precision = None,
    device: Device = None,
    ranker: Ranker = None,
    abstain: Abstain = None,
    query_prefix: QueryPrefix = None,
    passage_prefix: PassagePrefix = None,
    lemmas: Lemmas = None,
    seed: Seed = None,
    relation: Relations = None,
    drop_relation: DroppedRelations = None,
    others: Others = None,
) -> dict[str, Any]:
    flags = given(method=method or ("subgraph" if hops else None), k=k, hops=hops, lemmas=lemmas, seed=seed)
    flags |= given(encoder=encoder, reranker=reranker, precision=precision, device=device)
    flags |= given(ranker=ranker, abstain=abstain, query_prefix=query_prefix, passage_prefix=passage_prefix)
    flags |= given(relations=relation or None, drop_relations=drop_relation or None)
    params = other_params(others)
    twice = [name for name in params if flags.get(name, params[name]) != params[name]]
    if twice:
        raise InputError(f"{twice[0]} is given two values, by its own flag and by --set", "Give it once.")
    return flags | params


def _scale_params(workers: Workers = None, scheduler: Scheduler = None) -> dict[str, Any]:
    return given(workers=workers, scheduler=scheduler)


_READING_KGS = "Reading a KG"
_KGOptions = Annotated[dict[str, Any], OptionGroup(_kg_options, _READING_KGS)]
_KGTable = Annotated[dict[str, Any], OptionGroup(table_options, _READING_KGS)]
_PrefixedKGTable = Annotated[dict[str, Any], OptionGroup(table_options, _READING_KGS, prefix="kg")]

Table = Annotated[dict[str, Any], OptionGroup(table_options, "Reading the examples")]
DataTable = Annotated[dict[str, Any], OptionGroup(table_options, "Reading a --data file", prefix="data")]
RetrievalParams = Annotated[dict[str, Any], OptionGroup(_retrieval_params, "Retrieval")]
Scale = Annotated[dict[str, Any], OptionGroup(_scale_params, "Large jobs")]


def _reading(options: _KGOptions, table: _KGTable) -> dict[str, Any]:
    return options | table


Reading = Annotated[dict[str, Any], OptionGroup(_reading)]


def _retrieval(*, kg: KGs = None, like: Like = None, params: RetrievalParams, reading: Reading) -> RetrieverSpec:
    return RetrieverSpec(kg or [], like, params, reading)


def _retrieval_beside_table(
    *, kg: KGs = None, like: Like = None, params: RetrievalParams, options: _KGOptions, table: _PrefixedKGTable
) -> RetrieverSpec:
    return RetrieverSpec(kg or [], like, params, options | table, prefix="kg")


Retrieval = Annotated[RetrieverSpec, OptionGroup(_retrieval, "Retrieval")]
# For a command that takes `Table` too. The KG's table options are then --kg-encoding, --kg-column and so on.
RetrievalBesideTable = Annotated[RetrieverSpec, OptionGroup(_retrieval_beside_table, "Retrieval")]
