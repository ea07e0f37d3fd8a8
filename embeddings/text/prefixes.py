"""The prefixes of models that were trained with them, and say so only in their cards."""

import re
from pathlib import Path

from kgnli.embeddings.text.hub import Pinned

_SEARCH = "Represent this sentence for searching relevant passages: "
_INSTRUCTION = "Instruct: Given a question, retrieve passages that answer the question\nQuery: "
# A pattern for the model's name, and its prefixes for queries and for passages. The first that fits counts.
_FAMILIES = (
    (r"\be5\b.*instruct", _INSTRUCTION, ""),
    (r"\be5-(small|base|large)", "query: ", "passage: "),
    (r"\bbge-(small|base|large)-en|mxbai-embed-large|arctic-embed-(xs|s|m|l)\b(?!-v2)", _SEARCH, ""),
    (r"\bbge-(small|base|large)-zh", "为这个句子生成表示以用于检索相关文章\uff1a", ""),
    (r"arctic-embed.*-v2", "query: ", ""),
    (r"nomic-embed-text|modernbert-embed", "search_query: ", "search_document: "),
)
_NAME_IN_CARD = re.compile(r"^(?:- name|base_model):\s*(?:- )?(\S+)", re.MULTILINE)


def family_prefixes(model: Pinned) -> tuple[str, str]:
    names = " ".join(_names_of(model)).lower().replace("_", "-")
    return next(((query, passage) for pattern, query, passage in _FAMILIES if re.search(pattern, names)), ("", ""))


def _names_of(model: Pinned) -> list[str]:
    """A folder may be called anything, but its files tell where it came from."""
    folder = Path(model.name)
    if not folder.is_dir():
        return [model.name]
    card = model.file("README.md").read_text(encoding="utf-8", errors="replace") if model.has("README.md") else ""
    in_cache = folder.resolve().parent.parent.name if folder.resolve().parent.name == "snapshots" else ""
    origin = Path(model.settings("config.json").get("_name_or_path") or "").name
    return [folder.resolve().name, in_cache, origin, *_NAME_IN_CARD.findall(card)]
