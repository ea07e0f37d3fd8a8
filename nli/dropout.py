"""Which sites get dropout: the thesis's tables as presets, and its guidelines as the default."""

_EMBEDDING = "embedding"
_RECURRENT = "recurrent"
_INTRA = "intra_attention"
_INTER = "inter_attention"
_MLP = ("matching", "mlp")  # Table 5.1 has no matching layer; its "MLP" is the MLP's input and hidden output.

_TABLE_5_1 = (
    (),
    (_EMBEDDING,),
    (_RECURRENT,),
    (_EMBEDDING, _RECURRENT),
    (_RECURRENT, _INTRA),
    (_INTER, *_MLP),
    (_RECURRENT, _INTER, *_MLP),
    (_EMBEDDING, _INTER, *_MLP),
    (_EMBEDDING, _RECURRENT, _INTER, *_MLP),
    (_RECURRENT, _INTRA, _INTER, *_MLP),
    (_EMBEDDING, _INTRA, _INTER, *_MLP),
    (_EMBEDDING, _RECURRENT, _INTRA, _INTER, *_MLP),
    (_EMBEDDING, _RECURRENT, _INTER, *_MLP),  # Printed the same as model 9.
)
_TABLE_5_4 = (
    (),
    (_EMBEDDING,),
    (_RECURRENT,),
    (_EMBEDDING, "mlp"),
    (_RECURRENT, "mlp"),
    (_EMBEDDING, "projection", *_MLP),
    (_EMBEDDING, "projection", "fact_pooling", "fusion", *_MLP),
    (_RECURRENT, "projection", "fact_pooling", "fusion", *_MLP),
)
PRESETS = {
    f"table_{table}_model_{number}": sites
    for table, rows in (("5_1", _TABLE_5_1), ("5_4", _TABLE_5_4))
    for number, sites in enumerate(rows, 1)
}
LARGE_TRAINING_SET = 50_000


def default_sites(available: tuple[str, ...], training_pairs: int) -> tuple[str, ...]:
    """Section 5.8: one low layer (embeddings for a large training set, else recurrent), projections and the MLP."""
    low = _EMBEDDING if training_pairs >= LARGE_TRAINING_SET else _RECURRENT
    return tuple(site for site in available if site not in {_EMBEDDING, _RECURRENT, _INTRA, _INTER} - {low})
