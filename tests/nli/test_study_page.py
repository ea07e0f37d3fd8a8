import pandas as pd

from kgnli.nli.study.page import curves_in


def test_a_curve_has_its_control_though_that_has_no_k():
    rows = [
        {"model": "exbert", "retrieval": "r", "knowledge": knowledge, "variant": f"train_share={share}{k}"}
        for share in (0.5, 1)
        for knowledge, k in (("retrieved", ", k=3"), ("retrieved", ", k=6"), ("none", ""))
    ]
    curves = curves_in(pd.DataFrame(rows))
    assert list(curves) == ["exbert with r (k=3)", "exbert with r (k=6)"]
    for own in curves.values():
        assert own.groupby("size")["knowledge"].agg(sorted).tolist() == [["none", "retrieved"]] * 2
