"""BERT's forward pass on texts laid end to end, read straight from a model's files.

No work goes to padding, and transformers, which takes longer to import than a query takes to answer, is not needed.
"""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache
from itertools import accumulate, groupby
from typing import NamedTuple, Self

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from kgnli.embeddings.text.definition import Pooling, definition_of
from kgnli.embeddings.text.hub import Pinned
from kgnli.embeddings.text.linear import Int8Linear, Linear
from kgnli.embeddings.text.network import Network, means

Step = Callable[[Tensor], Tensor]

_EMBEDDINGS = ("word", "position", "token_type")
_PLAIN = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False, "quantization_config": None}
# BertConfig's own.
_DEFAULTS = {"layer_norm_eps": 1e-12, "num_attention_heads": 12, "num_hidden_layers": 12}
# Model-written, and unlike one another. They set the ranges of int8.
_SAMPLE = (
    "water",
    "Why does bread go mouldy in a damp cupboard? because fungi grow in moist places",
    "Two children are building a castle on the beach. Nobody is outside.",
    "The jury found Dr. O'Neill guilty of theft on 14 March 1998, and fined her $2,500 (about 3% of her salary).",
    "Which films did the director of 'Grey Heron' write after 2005?",
    "In mitochondria, glucose + O2 -> CO2 + H2O; the energy is stored as ATP, which cells use to move and to divide.",
    "Voters should not ban nuclear power: it's cheaper than coal, and higher prices would hurt the poorest families!",
    "my laptop won't start after the update, see example.org/help?id=42",
    "A woman in a red dress is tuning her violin while an old man sleeps. Someone plays a musical instrument.",
    "Snow on the peaks of the Andes melts in spring, fills the rivers of Peru, and waters the maize that llamas eat.",
)


class _Layer(NamedTuple):
    project: Step  # To queries, keys and values at once.
    mix: Step
    norm_mixed: Step
    widen: Step
    narrow: Step
    norm: Step


def is_plain_bert(model: Pinned) -> bool:
    """Whether `PackedBert` computes what sentence-transformers would."""
    config = model.settings("config.json")
    if config.get("model_type") != "bert" or any(config.get(key, usual) != usual for key, usual in _PLAIN.items()):
        return False
    if not (definition_of(model).pooling and tokenizer_file_holds(model) and model.has("model.safetensors")):
        return False
    with safe_open(model.file("model.safetensors"), "pt") as weights:
        return "embeddings.word_embeddings.weight" in map(_plain_name, weights.keys())


@cache
def tokenizer_file_holds(model: Pinned) -> bool:
    """Whether a BERT's tokenizer.json is its tokenizer. transformers and sentence-transformers may overrule it."""
    stored = model.settings("tokenizer.json")
    settings = model.settings("tokenizer_config.json")
    if not stored or settings.get("truncation_side", "right") != "right":
        return False
    normalizer = stored.get("normalizer") or {}
    if definition_of(model).lowercases and not normalizer.get("lowercase"):
        return False
    kind = settings.get("tokenizer_class") or "BertTokenizer"
    if kind in ("PreTrainedTokenizerFast", "TokenizersBackend"):
        return True
    # BertTokenizer takes only the vocabulary from the file, and builds the rest from its settings.
    built = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": settings.get("tokenize_chinese_chars", True),
        "strip_accents": settings.get("strip_accents"),
        "lowercase": settings.get("do_lower_case", True),
    }
    return (
        kind.removesuffix("Fast") == "BertTokenizer"
        and (normalizer, stored.get("pre_tokenizer")) == (built, {"type": "BertPreTokenizer"})
        and bool(stored.get("post_processor"))
    )


class PackedBert(Network):
    def __init__(self, model: Pinned, pooling: Pooling, dtype: torch.dtype, device: str) -> None:
        config = _DEFAULTS | model.settings("config.json")
        definition = definition_of(model)
        super().__init__(Tokenizer.from_file(str(model.file("tokenizer.json"))), definition.max_tokens)
        stored = {_plain_name(name): each for name, each in load_file(model.file("model.safetensors")).items()}
        self._heads = config["num_attention_heads"]
        self._device = device
        self.is_mean = "mean" in (pooling, definition.pooling)

        def take(*names: str) -> Tensor:
            return torch.cat([stored.pop(name) for name in names]).to(device, dtype)

        def linear(*names: str, gelu: bool = False) -> Step:
            weight, bias = (take(*(f"{name}.{part}" for name in names)) for part in ("weight", "bias"))
            return Linear(weight, bias, gelu)

        def norm(name: str) -> Step:
            weight = take(f"{name}.LayerNorm.weight")
            bias = take(f"{name}.LayerNorm.bias")
            return lambda states: functional.layer_norm(states, bias.shape, weight, bias, config["layer_norm_eps"])

        self._words, places, kinds = (take(f"embeddings.{name}_embeddings.weight") for name in _EMBEDDINGS)
        self._places = places + kinds[0]
        self._norm = norm("embeddings")
        self._layers = [
            _Layer(
                linear(*(f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))),
                linear(f"{layer}.attention.output.dense"),
                norm(f"{layer}.attention.output"),
                linear(f"{layer}.intermediate.dense", gelu=True),
                linear(f"{layer}.output.dense"),
                norm(f"{layer}.output"),
            )
            for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"]))
        ]

    @property
    def token_table(self) -> Tensor:
        return self._words

    def __call__(self, texts: Sequence[list[int]], prefix_tokens: int) -> tuple[Tensor, Tensor]:
        states = self._last_layer(texts).float()
        lengths = list(map(len, texts))
        return states, means(states, lengths) if self.is_mean else states[[0, *accumulate(lengths[:-1])]]

    @torch.inference_mode()
    def in_int8(self) -> Self:
        """A copy whose matrix products are of bytes, for a CPU that `has_int8_products`."""
        quantised: dict[Linear, Step] = {}

        def observed(exact: Linear) -> Step:
            def step(states: Tensor) -> Tensor:
                quantised[exact] = Int8Linear(exact, states)
                return exact(states)

            return step

        self._with_linears(observed)._last_layer([tokens.ids for tokens in self.tokenise(_SAMPLE, "")])
        return self._with_linears(quantised.__getitem__)

    def _with_linears(self, replaced: Callable[[Linear], Step]) -> Self:
        other = copy(self)
        other._layers = [
            _Layer._make(replaced(step) if isinstance(step, Linear) else step for step in layer)
            for layer in self._layers
        ]
        return other

    def _last_layer(self, texts: Sequence[list[int]]) -> Tensor:
        """(all the texts' tokens, dimension). Neighbours of one length attend in one call."""
        runs = [(length, len(list(run))) for length, run in groupby(map(len, texts))]
        tokens = torch.tensor([token for text in texts for token in text], device=self._device)
        places = torch.cat([torch.arange(length, device=self._device).repeat(count) for length, count in runs])
        states = self._norm(self._words[tokens] + self._places[places])
        for layer in self._layers:
            states = layer.norm_mixed(layer.mix(self._attend(layer.project(states), runs)).add_(states))
            states = layer.norm(layer.narrow(layer.widen(states)).add_(states))
        return states

    def _attend(self, projected: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        attended = []
        # On a CPU, attention over short texts is quicker in float32 than in bfloat16.
        parts = (projected.float() if projected.is_cpu else projected).split([a * b for a, b in runs])
        for part, (length, count) in zip(parts, runs, strict=True):
            queries, keys, values = part.view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(queries, keys, values)
            attended.append(mixed.transpose(1, 2).reshape(count * length, -1).to(projected.dtype))
        return attended[0] if len(attended) == 1 else torch.cat(attended)


def _plain_name(name: str) -> str:
    """Older checkpoints have a prefix, and TensorFlow's names for a norm's weights."""
    return name.removeprefix("bert.").replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
