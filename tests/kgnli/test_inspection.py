"""`kg stats`, `diff` and `cache`."""

import pytest

from tests.helpers import write

RULES = ("--method", "heuristic")


@pytest.fixture(autouse=True)
def _files():
    write("a.tsv", "dog\tIsA\tanimal\ndog\tDrinks\twater\ndog\tIsA\tpet\ndog\tIsA\tpet\n")
    write("b.csv", "dog,is_a,animal\ncat,is_a,animal\n")
    rows = ["A dog drinks water.\tAn animal.", "A cat and a zebra.\tAn animal.", "A zebra.\tA horse."]
    write("pairs.tsv", "\n".join(["premise\thypothesis", *rows]))


def test_stats_count_the_graph_and_its_coverage(cli):
    found = cli("kg", "stats", "a.tsv", "--data", "pairs.tsv", "-n", "2", "--json").json
    assert (found["facts"], found["concepts"], found["dropped"]) == (3, 4, {"duplicate": 1})
    assert (found["relations"], found["best_connected"]) == ({"IsA": 2, "Drinks": 1}, {"dog": 3, "animal": 1})
    assert found["coverage"]["pairs.tsv"] == {
        **{"pairs": 3, "words": 0.4444, "distinct_words": 0.4286, "pairs_covered": 0.6667},
        **{"pairs_covered_on_each_side": 0.3333, "pairs_joined": 0.3333, "lacking": {"zebra": 2, "cat": 1}},
    }


def test_stats_in_a_workspace_cover_its_data_sets(cli):
    cli("init", ".", "--preset", "empty")
    cli("kg", "add", "mine", "a.tsv")
    cli("data", "add", "zoo", "--dev", "pairs.tsv")
    assert "Commonest words of zoo that it lacks: zebra (2)" in cli("kg", "stats", "mine").out
    assert "Did you mean 'mine'" in cli("kg", "stats", "nine").err


def test_diff_matches_pairs_by_text_and_facts_across_spellings(cli):
    lines = write("pairs.tsv", "premise\thypothesis\ndog water\tanimal\ncat\tanimal\nzebra\thorse\n").read_text()
    write("turned.tsv", "\n".join(lines.splitlines()[:1] + lines.splitlines()[:0:-1]))
    cli("augment", "pairs.tsv", "--kg", "a.tsv", *RULES, "-o", "a.parquet")
    cli("augment", "turned.tsv", "--kg", "b.csv", *RULES, "-o", "b.parquet")
    found = cli("diff", "a.parquet", "b.parquet", "--json").json
    assert [found[key] for key in ("pairs", "unchanged_pairs", "shared", "only_a", "only_b")] == [3, 1, 1, 1, 1]
    assert [row["premise"] for row in found["changed_most"]] == ["cat", "dog water"]
    assert "Overlap: 33.3%" in cli("diff", "a.parquet", "b.parquet").out
    shown = " ".join(cli("diff", "a.parquet", "b.parquet", "0").out.split())
    assert "only A dog drinks water" in shown
    assert shown.count("both dog is an animal") == 2
    cli("augment", write("other.txt", "Nothing alike."), "--kg", "a.tsv", *RULES, "-o", "c.parquet")
    assert "no pair in common" in cli("diff", "a.parquet", "c.parquet").err


def test_clearing_the_cache_spares_what_is_not_ours(cli, fresh_cache):
    cli("query", "dog", "--kg", "a.tsv", *RULES)
    theirs = write(fresh_cache / "graphs/notes.txt", "mine")
    size = cli("cache", "--json").json["sections"]["graphs"]
    assert size > 0
    assert "Did you mean 'graphs'" in cli("cache", "clear", "graph").err
    assert cli("cache", "clear", "--json").json["freed_bytes"] == size
    assert (cli("cache", "--json").json["bytes"], theirs.read_text()) == (0, "mine")
