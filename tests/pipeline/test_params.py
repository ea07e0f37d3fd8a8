from pathlib import Path

import pytest

from kgnli.io.errors import InputError
from kgnli.pipeline.paramsfile import ParamsFile
from kgnli.pipeline.scaffold import APPENDED, COPIED, PRESETS, TEMPLATE
from tests.helpers import ROOT

TEXT = """\
# Mine.
downloads: {}  # none yet
kgs:
  # The first.
  a: {source: a.csv}  # small
  b:
    source: b.csv  # large

# Now the data.
datasets:
  d: {train: t.tsv, dev: .kgnli/none, test: .kgnli/none}
retrievals:
  r:
    dataset: d
    kgs: [a]
    embed: {lr: 1e-5}
runs: {}
"""
FILE = ParamsFile(Path("params.yaml"), TEXT)


def parse(text):
    Path("params.yaml").write_text(text)
    return ParamsFile(Path("params.yaml")).params


def test_yaml_1_2_numbers_and_absent_splits():
    params = parse(TEXT)
    assert params.retrievals["r"].embed.lr == 0.00001
    assert params.datasets["d"].splits == {"train": "t.tsv"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dataset: d", "datset: d", r"line 14: unknown param retrievals\.r\.datset\. Did you mean 'dataset'"),
        ("lr: 1e-5", "epocs: 3", r"line 16: unknown param retrievals\.r\.embed\.epocs\. Did you mean 'epochs'"),
        ("embed: {lr: 1e-5}", "k: 0", r"line 16: retrievals\.r\.k is 0\. It should be greater"),
        ("embed: {lr: 1e-5}", "k: 99999", "line 16: .*KGNLI_MAX_K"),
        ("embed: {lr: 1e-5}", "method: contextal", "line 16: .*Did you mean 'contextual'"),
        ("kgs: [a]", "kgs: [c]", "line 15: .*there is no KG 'c'. Choose from: a, b"),
        ("a.csv", "https://example.org/a", "line 5: .*a URL cannot be a source"),
        ("a.csv", "downloads/a", "line 5: .*there is no download 'a'"),
        ("  b:", "  2b:", "line 6: .*cannot be a name"),
        ("  b:", "  a:", "line 6: not valid YAML .*duplicate key"),
        ("runs: {}", "runs: {x: {retrieval: r, model: exbert, k: 11}}", "line 17: .*only 10 are retrieved"),
        ("runs: {}", "runs: {x: {retrieval: q, model: exbert}}", "line 17: .*there is no retrieval 'q'"),
        ("runs: {}", "runs:", r"`runs` is missing or blank.*`runs: \{\}`"),
    ],
)
def test_mistakes_are_placed_and_explained(old, new, message):
    with pytest.raises(InputError, match=message):
        parse(TEXT.replace(old, new))


def test_edits_touch_only_their_entry():
    added = FILE.with_entry("kgs", "c", {"source": "my #1: $(x).csv"})
    assert added.text == TEXT.replace("# large\n", "# large\n  c: {source: 'my #1: $(x).csv'}\n")
    assert added.with_entry("kgs", "c", None).text == TEXT
    assert FILE.with_entry("kgs", "a", {"source": "new.csv"}).text == TEXT.replace("a.csv", "new.csv")
    assert "# large" in FILE.with_entry("kgs", "b", {"source": "new.csv"}).text
    filled = FILE.with_entry("downloads", "x", {"url": "http://127.0.0.1/x"})
    assert "downloads:  # none yet\n  x: " in filled.text
    assert filled.with_entry("downloads", "x", None).text == TEXT


@pytest.mark.parametrize("preset", sorted(PRESETS.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_preset_is_valid(preset):
    assert set(ParamsFile(preset).params.kgs) == set(ParamsFile(preset).values["kgs"])


def test_the_repository_is_a_workspace_like_any_other():
    for name, template in (COPIED | {".dvcignore": APPENDED[".dvcignore"]}).items():
        assert (ROOT / name).read_text() == (TEMPLATE / template).read_text()
