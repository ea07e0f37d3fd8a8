import random
import re
from itertools import combinations, islice
from pathlib import Path

import networkx
import pytest

from kgnli import Retriever
from kgnli.inspection.graph import paths_between
from kgnli.io.tables.layout import TableOptions
from kgnli.retrieval.engine import Engine, pairs_of
from kgnli.retrieval.facts import SIDES
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.pairs import Pairs, open_pairs
from tests.helpers import SAMPLE, graph_of, rows_of, write

HOPS = ("concepts", "one_hop", "two_hop")


def rows(graphs, pairs, **options):
    return Engine(graphs, RetrievalOptions(method="subgraph", **options)).rows(pairs)


def whole(*graphs):
    network = networkx.MultiDiGraph()
    network.add_edges_from((head, tail, relation) for graph in graphs for head, relation, tail in rows_of(graph))
    return network


def by_networkx(network, linked, hops):
    """A side's added concepts and its edges."""
    around = {name: set(networkx.all_neighbors(network, name)) - set(linked) for name in linked}
    added = {
        "concepts": lambda: set(),
        "one_hop": lambda: set().union(*around.values()),
        "two_hop": lambda: {name for a, b in combinations(linked, 2) for name in around[a] & around[b]},
    }[hops]()
    inside = added | set(linked)
    touching = [*network.out_edges(linked, keys=True), *network.in_edges(linked, keys=True)]
    return sorted(added), {edge for edge in touching if edge[0] in inside and edge[1] in inside}


def assert_as_networkx(network, row, hops):
    for side in SIDES:
        concepts, count = row[f"{side}_concepts"], row[f"{side}_linked"]
        edges = [(f["head"], f["tail"], f["relation"]) for f in row["knowledge"] if f["side"] in (side, "both")]
        assert len(edges) == len(set(edges))
        assert (concepts[count:], set(edges)) == by_networkx(network, concepts[:count], hops)


@pytest.mark.parametrize("hops", HOPS)
@pytest.mark.parametrize("seed", range(4))
def test_graphs_equal_networkxs_on_random_kgs(hops, seed):
    rng, names = random.Random(seed), [f"c{n}" for n in range(30)]
    graphs = [
        graph_of(*(f" R{rng.randrange(3)} ".join(rng.sample(names, 2)) for _ in range(50)), name=name)
        for name in ("first", "second")[: 1 + seed % 2]
    ]
    network = whole(*graphs)
    pairs = [tuple(" ".join(rng.choices(names, k=rng.randrange(7))) for _ in SIDES) for _ in range(40)]
    for row in rows(graphs, pairs, hops=hops):
        for side in SIDES:
            named = [name for name in dict.fromkeys(row[side].split()) if name in network]
            assert row[f"{side}_concepts"][: row[f"{side}_linked"]] == named
        assert_as_networkx(network, row, hops)


def test_graphs_equal_networkxs_on_scitail(real_data, conceptnet):

    table = open_pairs(real_data / "scitail/scitail_1.0_dev.tsv.gz", None, TableOptions())
    pairs, network = list(islice(pairs_of(next(Pairs(table).batches(2048))), 0, None, 60)), whole(conceptnet)
    for hops in HOPS:
        for row in rows([conceptnet], pairs, hops=hops):
            assert row["premise_linked"]
            assert_as_networkx(network, row, hops)


def test_the_longest_name_wins_and_only_whole_words_link():
    kg = write("kg.tsv", "ice cream\tIsA\tfood\nice\tIsA\tcream\nskeletal\tNear\tmusculoskeletal\nthe\tIsA\tt shirt\n")
    row = Retriever(kg, "subgraph").row("The Ice Cream, ice. Cream on a T-shirt", "musculoskeletal and skeletal dice")
    assert row["premise_concepts"] == ["ice cream", "ice", "cream", "t shirt"]
    assert row["hypothesis_concepts"] == ["musculoskeletal", "skeletal"]


def test_a_pair_with_nothing_linked_is_kept_with_empty_lists():
    frame = Retriever(SAMPLE / "everyday.csv", "subgraph", hops="one_hop").augment([("qqq", "of the")])
    columns = ("knowledge", "premise_concepts", "hypothesis_concepts")
    assert [len(frame[name][0]) for name in columns] == [frame["premise_linked"][0]] * 3 == [0, 0, 0]


def test_max_edges_keeps_inner_edges_and_then_the_heaviest_and_says_so(tmp_path):
    kg = write("kg.csv", "head,relation,tail,weight\ndog,R,cat,0.1\ndog,R,bone,1\ndog,R,tail,3\ncat,R,milk,2\n")
    retriever = Retriever(kg, "subgraph", hops="one_hop", max_edges=2)
    assert [fact.tail for fact in retriever.query("dog cat")] == ["cat", "tail"]
    metrics = retriever.write([("dog cat", "milk")], tmp_path / "out.parquet")
    assert metrics["premise"] == {"linked": 2, "concepts": 3, "edges": 2, "share_at_max_edges": 1}
    assert metrics["hypothesis"] == {"linked": 1, "concepts": 2, "edges": 1, "share_at_max_edges": 0}


def test_paths_run_from_the_premise_to_the_hypothesis():
    graph = graph_of("dog IsA animal", "dog IsA pet", "cat IsA pet", "dog Has bone")
    row = rows([graph], [("a dog", "a cat is an animal")], hops="one_hop")[0]
    paths = [[fact["sentence"] for fact in path] for path in paths_between(row)]
    assert paths == [["dog is an animal"], ["dog is a pet", "cat is a pet"]]


def test_show_gives_the_graph_as_text_graphml_and_a_picture(cli):
    kg = write("kg.tsv", "dog\tIsA\tanimal\ndog\tCosts\t$5 & <b>$\n")
    retriever = Retriever(kg, "subgraph", hops="one_hop")
    retriever.write([("A dog.", "An animal.")], "out.parquet")
    shown = cli("show", "out.parquet", "0", "--graph", "g.graphml")
    assert "dog (and 2 added)" in shown.out
    assert re.search(r"between the sides +dog is an animal", shown.out)
    saved, direct = networkx.read_graphml("g.graphml"), retriever.graph("A dog.", "An animal.")
    assert dict(saved.nodes(data="side")) == {"dog": "premise", "animal": "hypothesis", "$5 & <b>$": "added"}
    assert set(saved.edges()) == set(direct.edges())
    assert cli("show", "out.parquet", "0", "--graph", "g.png").status == 0
    assert Path("g.png").read_bytes().startswith(b"\x89PNG")
    assert cli("show", "out.parquet", "0", "--graph", "g.doc").status == 2


def test_one_hop_beside_a_hub_keeps_its_heaviest_edges_and_says_so():
    kg = write("kg.csv", "".join(f"dog,Likes,thing{n},{n}\n" for n in range(50)))
    found = Retriever(kg, "subgraph", hops="one_hop", max_degree=3).query("a dog and thing0")
    assert [fact.tail for fact in found] == ["thing0", "thing49", "thing48", "thing47"]
    assert found.note == 'A concept adds its heaviest 3 edges (`max_degree`); "dog" has 50.'
