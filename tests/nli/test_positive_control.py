"""A small positive control, through a workspace's stages. The benchmark of that name is the full one."""

from benchmarks.positive_control import MODELS, accuracies


def test_each_model_reads_the_label_from_a_fact_about_unseen_names(tmp_path, tiny_encoder):
    small = {"hidden": 24, "word_dim": 12}
    fused = small | {"fusion_dim": 16, "epochs": 8, "lr": 0.005}
    sizes = {
        "biecam": fused,
        "bidcam": fused,
        "exbert": {"encoder": str(tiny_encoder), "epochs": 12},
        "conseqnet": small | {"epochs": 14, "patience": 14, "lr": 0.005},
    }
    runs = {model: {"model": model, "precision": "float32", **MODELS[model], **sizes[model]} for model in MODELS}
    controls = {knowledge: runs["bidcam"] | {"knowledge": knowledge} for knowledge in ("none", "shuffled")}
    found = accuracies(tmp_path / "control", 100, runs | controls)
    assert min(found[model] for model in MODELS) > 0.85, found
    assert max(found[knowledge] for knowledge in controls) < 0.62, found
