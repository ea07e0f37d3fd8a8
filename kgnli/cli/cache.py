"""Commands on the cache."""

from typing import Annotated

import typer
from rich.filesize import decimal

from kgnli.cli import options as opt
from kgnli.cli.output import print_json, print_table, say
from kgnli.io import cache as store
from kgnli.io.cache_limit import VARIABLE, limit_bytes

cache = opt.group("Show the cache's size, or clear it.", no_args_is_help=False)


@cache.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: opt.Json = False) -> None:
    if context.invoked_subcommand:
        return
    sizes = {section: store.size(section) for section in store.SECTIONS}
    total = sum(sizes.values())
    if as_json:
        print_json({"path": str(store.cache_root()), "bytes": total, "limit_bytes": limit_bytes(), "sections": sizes})
        return
    say(f"{store.cache_root()}: {decimal(total)}, of at most {decimal(limit_bytes())} ({VARIABLE})")
    rows = [(section, decimal(size), store.SECTIONS[section]) for section, size in sizes.items()]
    print_table(("section", "size", "holds"), rows, right=("size",))
    say("`kgnli cache clear [SECTION]` deletes it. No finished output needs it.")


@cache.command()
def clear(
    sections: Annotated[list[str] | None, typer.Argument(help=f"{', '.join(store.SECTIONS)}. [default: all]")] = None,
    as_json: opt.Json = False,
) -> None:
    """Delete the cache, or some of its sections. Do so while nothing is running."""
    from kgnli.io.settings import one_of

    sizes = {one_of(name, store.SECTIONS, "section"): store.size(name) for name in sections or store.SECTIONS}
    left = [str(entry) for section in sizes for entry in store.clear(section)]
    if as_json:
        print_json({"path": str(store.cache_root()), "freed_bytes": sum(sizes.values()), "left": left})
        return
    say(f"Freed {decimal(sum(sizes.values()))} in {store.cache_root()}.")
    if left:
        say(f"Left what kgnli cannot tell that it wrote: {len(left):,}, such as {left[0]}.")
