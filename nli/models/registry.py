"""The models. Each is imported only when it is used, as most need torch."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

from kgnli.io.errors import InputError
from kgnli.io.settings import one_of
from kgnli.nli.models import options as own
from kgnli.nli.options import RunOptions, not_applicable


class Entry(NamedTuple):
    path: str  # module:class, within this package.
    options: type[RunOptions]


MODELS = {
    "cam": Entry("cam:CAM", own.CAMOptions),
    "cam_intra": Entry("cam:IntraOnly", own.IntraOnlyOptions),
    "cam_inter": Entry("cam:InterOnly", own.AttentionOptions),
    "esim": Entry("esim:ESIM", own.WordOptions),
    "decomposable": Entry("decomposable:Decomposable", own.AttentionOptions),
    "bicam": Entry("bicam:BiCAM", own.BiCAMOptions),
    "biecam": Entry("bicam:BiECAM", own.FusionOptions),
    "bidcam": Entry("bicam:BiDCAM", own.FusionOptions),
    "bert": Entry("bert:Bert", own.BertOptions),
    "exbert": Entry("exbert:ExBERT", own.ExBERTOptions),
    "aligned_esim": Entry("aligned_esim:AlignedESIM", own.AlignedESIMOptions),
    "aligned_bert": Entry("aligned_bert:AlignedBert", own.AlignedBertOptions),
    "match_lstm": Entry("match:MatchLSTM", own.MatchLSTMOptions),
    "gmatch_lstm": Entry("graphs:GmatchLSTM", own.GmatchLSTMOptions),
    "gdecomp": Entry("graphs:GDecomp", own.GDecompOptions),
    "conseqnet": Entry("conseqnet:ConSeqNet", own.ConSeqNetOptions),
    "rule": Entry("rule:Rule", own.LinkOptions),
}


def model_class(name: str) -> Any:
    return resolve_name(f"{__package__}.{MODELS[name].path}")


def option_names() -> set[str]:
    """Those of any model."""
    return {name for entry in MODELS.values() for name in entry.options.model_fields}


def options_class(values: Mapping[str, Any]) -> type[RunOptions]:
    """That of the model which `values` name. A key that only another model takes is an error."""
    if "model" not in values:
        raise InputError("`model` is missing", f"Add it. Choose from: {', '.join(MODELS)}.")
    kind = MODELS[one_of(str(values["model"]), MODELS, "model")].options
    foreign = set(values) & option_names() - set(kind.model_fields)
    if foreign:
        raise not_applicable(min(foreign), values["model"])
    return kind


def run_options(**values: Any) -> RunOptions:
    """The named model's options, from flat params."""
    return options_class(values).parse(values)
