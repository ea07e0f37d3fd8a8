"""What a model's files say of how it encodes, read as sentence-transformers reads them but without importing it."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from kgnli.embeddings.text.hub import Pinned, blaming
from kgnli.embeddings.text.prefixes import family_prefixes

Pooling = Literal["auto", "mean"]

MOST_TOKENS = 512  # In one pass. RoBERTa lists 514 positions, of which 512 are usable.

_PLAIN_TRANSFORMER = {
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_output_name": "token_embeddings",
}
_POOLING_FLAGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


@dataclass(frozen=True)
class Definition:
    pooling: str | None  # `mean` or `cls`, if the model is no more than that on a transformer's last layer.
    max_tokens: int
    lowercases: bool  # Whatever its tokenizer does.
    query_prefix: str
    passage_prefix: str


@cache
def definition_of(model: Pinned) -> Definition:
    with blaming(model):
        modules = model.settings("modules.json")
        config = model.settings("config.json")
        transformer = model.settings("sentence_bert_config.json") if modules else {}
        whole = model.settings("config_sentence_transformers.json") if modules else {}
        if not modules:
            is_causal = (config.get("architectures") or [""])[0].endswith("ForCausalLM")
            pooling = None if is_causal else "mean"
        else:
            pooling = _pooling(model, modules) if _is_plain(transformer, whole) else None
        limit = transformer.get("max_seq_length") or model.settings("tokenizer_config.json").get("model_max_length")
        limits = (limit, config.get("max_position_embeddings"), MOST_TOKENS)
        max_tokens = int(min(each for each in limits if each and each > 0))
        prefixes = _prefixes(whole) if any(_prefixes(whole)) else family_prefixes(model)
        return Definition(pooling, max_tokens, bool(transformer.get("do_lower_case")), *prefixes)


def _is_plain(transformer: dict[str, Any], whole: dict[str, Any]) -> bool:
    others = {key: value for key, value in transformer.items() if key not in ("max_seq_length", "do_lower_case")}
    return (
        bool(transformer)
        and all(_PLAIN_TRANSFORMER.get(key) == value for key, value in others.items())
        and whole.get("model_type", "SentenceTransformer") == "SentenceTransformer"
        and not whole.get("truncate_dim")
    )


def _pooling(model: Pinned, modules: list[dict[str, str]]) -> str | None:
    kinds = [each["type"].rpartition(".")[2] for each in modules if each["type"].startswith("sentence_transformers.")]
    if modules[0]["path"] or kinds != ["Transformer", "Pooling", "Normalize"][: max(2, len(modules))]:
        return None
    settings = model.settings(f"{modules[1]['path']}/config.json")
    flagged = [_POOLING_FLAGS.get(key) for key, is_on in settings.items() if key.startswith("pooling_mode_") and is_on]
    modes = [settings["pooling_mode"]] if "pooling_mode" in settings else flagged
    return modes[0] if modes in (["mean"], ["cls"]) and settings.get("include_prompt", True) else None


def _prefixes(whole: dict[str, Any]) -> tuple[str, str]:
    """Those of `encode_query` and `encode_document`; for a model that has neither, that of `encode`."""
    prompts = whole.get("prompts") or {}
    query = prompts.get("query") or ""
    passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
    default = prompts.get(whole.get("default_prompt_name")) or ""
    return (query, passage) if query or passage else (default, default)
