"""The models, and what each needs. Their modules are imported only when used, as all need torch."""

from typing import NamedTuple

WORD_SITES = ("embedding", "recurrent", "projection", "matching", "mlp")
INTRA_SITES, INTER_SITES = (*WORD_SITES, "intra_attention"), (*WORD_SITES, "inter_attention")
CAM_SITES = (*INTRA_SITES, "inter_attention")
FUSION_SITES = ("fact_pooling", "fusion")
ENCODER_SITES = ("encoder", "matching", "mlp")
RANKED_LISTS = ("heuristic", "contextual", "bm25", "dense", "hybrid")


class Entry(NamedTuple):
    path: str  # module:class, within nli.models
    groups: tuple[str, ...]  # The groups of options that apply; see nli.options.
    sites: tuple[str, ...]
    methods: tuple[str, ...] = ()  # The retrieval methods whose facts it can take.


TEXT_MODELS = {
    "cam": Entry("cam:CAM", ("words",), CAM_SITES),
    "cam_intra": Entry("cam:IntraOnly", ("words",), INTRA_SITES),
    "cam_inter": Entry("cam:InterOnly", ("words",), INTER_SITES),
    "esim": Entry("esim:ESIM", ("words",), INTER_SITES),
    "decomposable": Entry("decomposable:Decomposable", ("words",), INTER_SITES),
}
MODELS = TEXT_MODELS | {
    "bicam": Entry("bicam:BiCAM", ("words", "facts", "triples", "wrapper"), FUSION_SITES, RANKED_LISTS),
    "biecam": Entry("bicam:BiECAM", ("words", "facts", "triples"), INTER_SITES + FUSION_SITES, RANKED_LISTS),
    "bidcam": Entry("bicam:BiDCAM", ("words", "facts", "triples"), INTER_SITES + FUSION_SITES, RANKED_LISTS),
    "bert": Entry("bert:Bert", ("encoder",), ENCODER_SITES),
    "exbert": Entry("exbert:ExBERT", ("encoder", "facts"), ENCODER_SITES, RANKED_LISTS),
}
