"""The dump's reader of columns against its slow twin, the reader of lines."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kgnli.io.errors import InputError
from kgnli.kg.formats import conceptnet, conceptnet_columns
from tests.helpers import read_graph, write


def outcome(path):
    try:
        manifest = read_graph(path, format="conceptnet").manifest
    except InputError as error:
        return str(error)
    return manifest["hash"], manifest["dropped"]


def by_lines(path):
    def nothing(*_):
        yield from ()
        return 0

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conceptnet, "read_regular", nothing)
        return outcome(path)


@pytest.mark.parametrize("name", ["multilingual.csv.gz", "testbuild.csv", "dump-excerpt.csv"])
def test_real_lines_never_need_the_slow_reader(real_data, name, monkeypatch):
    expected = by_lines(path := real_data / f"conceptnet/assertions-{name}")
    monkeypatch.setattr(conceptnet_columns, "_BLOCK_BYTES", 100_000)
    monkeypatch.setattr(conceptnet, "_check", None)
    assert outcome(path) == expected


TERMS = st.sampled_from(["dog", "Dog", "hot_dog/n", "_a__b_", "cafe\u0301", "café", "İ", "", "_", "x y", "a^b", "nan"])
URIS = st.builds("/c/{}/{}".format, st.sampled_from(["en", "en", "en", "de"]), TERMS)
INFOS = ["{}", '{"weight": 2.5}', '{"weight": 3, "a": "é"}', '{"a": "' + "é" * 30 + '", "weight":1e-3}']
REGULAR = st.builds(
    "/a/[]\t/r/{}\t{}\t{}\t{}{}".format,
    st.sampled_from(["IsA", "ISA", "ExternalURL", "dbpedia/knownFor", "Part  Of", ""]),
    URIS,
    URIS | st.just("http://example.org/dog"),
    st.sampled_from(INFOS),
    st.sampled_from(["\n", "\r\n"]),
)
ODD = st.sampled_from(
    [
        "\n",
        "\t\t\t\t\n",
        "a title\n",
        "/a/[]\t/r/IsA\t/c/en/a \t /c/en/b\t{} \n",
        "/a/[]\t/r/IsA\t/c/en/a\t/c/en/b\t{}\t\n",
        "/a/[]\t/r/IsA\t/c/en/a\tb\t{}\n",
        "/a/[]\t/r/IsA\t/c/en/a\t/c/en/b\t\n",
        '/a/[]\t/r/IsA\t/c/en/a\t/c/en/b\t{"weight": 1e99}\n',
        '/a/[]\t/r/IsA\t/c/en/a\t/c/en/b\t"{""weight"": 4}"\n',
        "/a/[]\t/r/IsA\t/c/de/\udcff\t/c/en/b\t{}\n",
    ]
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(REGULAR, min_size=3, max_size=20), st.lists(ODD, max_size=1), st.lists(REGULAR, max_size=3))
def test_any_file_gives_the_same_store_or_the_same_error(monkeypatch, before, odd, after):
    monkeypatch.setattr(conceptnet_columns, "_BLOCK_BYTES", 200)
    write("dump.csv", "".join(before + odd + after).encode(errors="surrogateescape"))
    assert outcome(Path("dump.csv")) == by_lines(Path("dump.csv"))
