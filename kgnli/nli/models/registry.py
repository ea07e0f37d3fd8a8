"""The models, and what each needs. Their modules are imported only when used, as all need torch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

WORD_SITES = ("embedding", "recurrent", "projection", "matching", "mlp")
INTRA_SITES, INTER_SITES = (*WORD_SITES, "intra_attention"), (*WORD_SITES, "inter_attention")
CAM_SITES = (*INTRA_SITES, "inter_attention")
FUSION_SITES = ("fact_pooling", "fusion")
MATCH_SITES = ("embedding", "recurrent", "inter_attention", "matching", "mlp")
GDECOMP_SITES = ("embedding", "projection", "inter_attention", "matching", "mlp")
ENCODER_SITES = ("encoder", "matching", "mlp")
RANKED_LISTS = ("heuristic", "contextual", "bm25", "dense", "hybrid", "paths")
GRAPHS = ("subgraph",)
_AS_CONSEQNET = {"lr": 0.001, "batch_size": 40}


class Entry(NamedTuple):
    path: str  # module:class, within nli.models
    groups: tuple[str, ...]  # The groups of options that apply; see nli.options.
    sites: tuple[str, ...]
    methods: tuple[str, ...] = ()  # The retrieval methods whose facts it can take.
    defaults: Mapping[str, Any] = {}
    text_models: Mapping[str, "Entry"] = {}  # Those that it can wrap.


TEXT_MODELS = {
    "cam": Entry("cam:CAM", ("words",), CAM_SITES),
    "cam_intra": Entry("cam:IntraOnly", ("words",), INTRA_SITES),
    "cam_inter": Entry("cam:InterOnly", ("words",), INTER_SITES),
    "esim": Entry("esim:ESIM", ("words",), INTER_SITES),
    "decomposable": Entry("decomposable:Decomposable", ("words",), INTER_SITES),
}
_MATCH_LSTM = Entry("match:MatchLSTM", ("words", "cell", "wordnet"), MATCH_SITES, (), _AS_CONSEQNET)
GRAPH_MODELS = {
    "gmatch_lstm": Entry("graphs:GmatchLSTM", ("concepts", "cell"), MATCH_SITES, GRAPHS, _AS_CONSEQNET),
    "gdecomp": Entry("graphs:GDecomp", ("concepts",), GDECOMP_SITES, GRAPHS, _AS_CONSEQNET),
}
MODELS = {
    **TEXT_MODELS,
    "bicam": Entry(
        "bicam:BiCAM", ("words", "facts", "triples", "wrapper"), FUSION_SITES, RANKED_LISTS, text_models=TEXT_MODELS
    ),
    "biecam": Entry("bicam:BiECAM", ("words", "facts", "triples"), INTER_SITES + FUSION_SITES, RANKED_LISTS),
    "bidcam": Entry("bicam:BiDCAM", ("words", "facts", "triples"), INTER_SITES + FUSION_SITES, RANKED_LISTS),
    "bert": Entry("bert:Bert", ("encoder",), ENCODER_SITES),
    "exbert": Entry("exbert:ExBERT", ("encoder", "facts"), ENCODER_SITES, RANKED_LISTS),
    "aligned_esim": Entry("aligned_esim:AlignedESIM", ("words", "facts", "links"), INTER_SITES, RANKED_LISTS),
    "aligned_bert": Entry("aligned_bert:AlignedBert", ("encoder", "facts", "links"), ENCODER_SITES, RANKED_LISTS),
    "match_lstm": _MATCH_LSTM,
    **GRAPH_MODELS,
    "conseqnet": Entry(
        "conseqnet:ConSeqNet",
        ("words", "concepts", "wrapper", "joint"),
        (),
        GRAPHS,
        _AS_CONSEQNET | {"text_model": "match_lstm"},
        {"match_lstm": _MATCH_LSTM, "decomposable": TEXT_MODELS["decomposable"]},
    ),
}
