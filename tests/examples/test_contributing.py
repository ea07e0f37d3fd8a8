"""The worked example of CONTRIBUTING.md, as written."""

import shlex
import tomllib

import pytest

from kgnli import Retriever
from tests.examples.blocks import blocks_in
from tests.helpers import ROOT, write
from tests.retrieval import test_contract as contract

BLOCKS = dict(blocks_in(ROOT / "CONTRIBUTING.md"))  # The last in each language.


@pytest.fixture(autouse=True)
def _installed(tmp_path, monkeypatch):
    ((group, entries),) = tomllib.loads(BLOCKS["toml"])["project"]["entry-points"].items()
    write("site/heaviest.py", BLOCKS["python"])
    write("site/heaviest-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: heaviest\nVersion: 1\n")
    write("site/heaviest-1.dist-info/entry_points.txt", "\n".join([f"[{group}]", *map("=".join, entries.items())]))
    monkeypatch.syspath_prepend(tmp_path / "site")


def test_the_command_gives_the_heaviest_facts(cli, tmp_path):
    (tmp_path / "pipeline").symlink_to(ROOT / "pipeline")
    facts = cli(*shlex.split(BLOCKS["sh"])[1:], "--json").json["knowledge"]
    weights = [fact["weight"] for fact in facts]
    assert weights == sorted(weights, reverse=True)
    assert weights[-1] >= 2
    assert 'its head has "dog"' in [fact["reason"] for fact in facts]


def test_the_method_keeps_the_contract(fresh_cache):
    def make(kgs=contract.KGS, **options):
        return Retriever(kgs, "heaviest", **options)

    contract.test_facts_have_reasons_and_spans_on_their_words(make, "heaviest")
    contract.test_shuffling_either_input_changes_nothing(make, fresh_cache)
    contract.test_one_query_equals_its_row_in_a_batch(make)
    contract.test_a_smaller_k_is_a_prefix(make, "heaviest")
    contract.test_no_match_gives_an_empty_list(make, "heaviest")
