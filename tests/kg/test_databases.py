"""SQLite, tables, workbooks, DataFrames and a PostgreSQL server."""

import gzip
import os
import pickle
import shutil
import socket
import sqlite3
import subprocess
import tarfile
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgnli import KG, InputError, Retriever
from kgnli.io.tables import columns
from kgnli.io.tables.records import as_text
from tests.helpers import read_graph, rows_of, write
from tests.kg.reading import folder, lines, read

SHOP = """
CREATE TABLE suppliers (id INTEGER PRIMARY KEY, contact_name TEXT, company_name TEXT, code TEXT);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, price REAL, supplier_id INTEGER REFERENCES suppliers);
CREATE TABLE staff (id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, reports_to INTEGER REFERENCES staff (id));
CREATE TABLE sales (staff_id INTEGER REFERENCES staff, product_id INTEGER REFERENCES products, units INTEGER);
INSERT INTO suppliers VALUES (1, 'Ann Reed', 'Cold Coast', 'CCO'), (2, 'Bo Lund', 'Hill Farm', 'HFA');
INSERT INTO products VALUES (1, 'Dried Cod', 4.5, 1), (2, 'Goat Cheese', NULL, 2);
INSERT INTO staff VALUES (1, 'Cy', 'Okoro', NULL), (2, 'Dee', 'Marsh', 1);
INSERT INTO sales VALUES (2, 1, 3), (2, 1, 8);
"""
SENTENCES = {
    "the contact name of Cold Coast is Ann Reed",
    "the code of Cold Coast is CCO",
    "the contact name of Hill Farm is Bo Lund",
    "the code of Hill Farm is HFA",
    "the price of Dried Cod is 4.5",
    "the supplier of Dried Cod is Cold Coast",
    "the supplier of Goat Cheese is Hill Farm",
    "the first name of Cy Okoro is Cy",
    "the last name of Cy Okoro is Okoro",
    "the first name of Dee Marsh is Dee",
    "the last name of Dee Marsh is Marsh",
    "Dee Marsh reports to Cy Okoro",
    "Dee Marsh is linked to Dried Cod by a sale (units: 3)",
    "Dee Marsh is linked to Dried Cod by a sale (units: 8)",
}


def database(script, name="shop.sqlite"):
    with closing(sqlite3.connect(name)) as connection:
        connection.executescript(script)
    return Path(name)


def frames():
    with closing(sqlite3.connect(database(SHOP))) as connection:
        names = ("suppliers", "products", "staff", "sales")
        return {name: pd.read_sql(f"SELECT * FROM {name}", connection) for name in names}


def sentences(source, **options):
    (graph,) = Retriever(KG(source, **options), "bm25").graphs
    return set(graph.sentences(np.arange(len(graph))))


def as_files(tables):
    return folder({f"{name}.csv": frame.to_csv(index=False) for name, frame in tables.items()})


def as_spreadsheets_save_them(tables):
    text = {name: frame.to_csv(index=False, sep=";", na_rep="NULL") for name, frame in tables.items()}
    return folder({f"{name}.csv": f"\ufeffOur {name}, 2024\r\n\r\n{own};;\n" for name, own in text.items()})


def as_parquet(tables):
    Path("kg").mkdir()
    for name, frame in tables.items():
        frame.to_parquet(f"kg/{name}.parquet")
    return "kg"


def as_workbook(tables):
    with pd.ExcelWriter("shop.xlsx") as book:
        for name, frame in tables.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return "shop.xlsx"


FORMS = {
    "sqlite": lambda _: "shop.sqlite",
    "url": lambda _: "sqlite:///shop.sqlite",
    "packed": lambda _: write("shop.db.gz", gzip.compress(Path("shop.sqlite").read_bytes())),
    "frames": dict,
    **{each.__name__: each for each in (as_files, as_spreadsheets_save_them, as_parquet, as_workbook)},
}


@pytest.mark.parametrize("form", FORMS)
def test_a_database_in_any_form_gives_the_same_facts(form):
    assert sentences(FORMS[form](frames())) == SENTENCES


def test_the_description_says_how_it_was_read(cli):
    found = cli("kg", "describe", as_files(frames()), "--json").json
    assert found == Retriever("kg", "bm25").describe()[0]
    assert found["types"]["supplier"] == {"count": 2, "name_column": "company_name"}
    assert found["schema"]["supplier"] == {
        "domain": ["product"],
        "range": ["supplier"],
        "has_one_value": True,
        "sentence": "the supplier of Dried Cod is Cold Coast",
    }
    assert "staff.reports_to -> staff.id" in found["found_keys"]
    assert "products.supplier_id -> suppliers.id" in cli("kg", "describe", "kg").out
    assert "Types: 2 " in cli("query", "cod", "--kg", "kg", "--method", "bm25").err


def test_a_code_is_an_alias_and_a_types_name_column_can_be_chosen():
    seen = read(database(SHOP), name_columns={"Suppliers": "contact_name", "staff": "last_name"})
    assert seen.entities["Ann Reed"][2:4] == (("CCO",), ("supplier",))
    assert {"the company name of Ann Reed is Cold Coast", "Marsh reports to Okoro"} <= set(seen.sentences)
    with pytest.raises(InputError, match=r"no column or property 'nam'.*'name'"):
        read("shop.sqlite", name_columns={"product": "nam"})
    with pytest.raises(InputError, match="no type or table 'produce'"):
        read("shop.sqlite", name_columns={"produce": "name"})


def test_a_count_is_no_key_and_a_key_to_no_row_stays():
    teams = lines([("team_id", "name", "players"), (1, "Reds", 2), (2, "Blues", 1)], ",")
    players = lines([("id", "name", "team_id", "teams"), (1, "Ann", 2, 1), (2, "Bo", 2, 2)], ",")
    assert read(folder({"teams.csv": teams, "players.csv": players})).links == [
        ("ann", "team", "blues"),
        ("bo", "team", "blues"),
    ]
    path = database(SHOP + "INSERT INTO products VALUES (3, 'Tea', NULL, 9); INSERT INTO sales VALUES (1, NULL, 5);")
    assert {"the supplier id of Tea is 9", "the staff of sale 1 is Cy Okoro", "sale 1, units: 5"} <= sentences(path)


def test_what_a_database_holds_besides_is_counted_and_the_file_is_left_alone():
    script = """CREATE TABLE "a ""b"" c" (name TEXT, photo BLOB, size); CREATE VIEW v AS SELECT 1;
        INSERT INTO "a ""b"" c" VALUES ('Ann', x'00ff', 'tall'), ('Bo', NULL, 3), ('Cy', NULL, '');"""
    before = database(script).read_bytes()
    seen = read("shop.sqlite")
    assert seen.facts == [("ann", "size", "tall"), ("bo", "size", "3")]
    assert seen.graph.manifest["unread"] == {"view or virtual table (v)": 1, 'binary cell (a "b" c.photo)': 1}
    assert Path("shop.sqlite").read_bytes() == before
    with pytest.raises(InputError, match="SQLite database cannot be read"):
        read(write("cut.db", before[:200]))


def test_changes_in_the_write_ahead_log_are_read():
    with closing(sqlite3.connect(database("PRAGMA journal_mode=WAL;" + SHOP))) as connection:
        assert sentences("shop.sqlite") == SENTENCES
        connection.executescript("UPDATE products SET price = 7 WHERE id = 2")
        assert sentences("shop.sqlite") - SENTENCES == {"the price of Goat Cheese is 7"}


@pytest.mark.parametrize(
    "header", ["name,start,end,keeper", "name,x,y,keeper", "Nr,Name,Typ,Höhe", "id,title,source,note,keeper"]
)
def test_one_wide_table_is_read_with_no_option(header):
    cells = {"id": "7", "nr": "7", "name": "Old Sow", "title": "Old Sow", "start": "1901", "end": "1950"}
    row = [cells.get(name.lower(), "3.5" if len(name) == 1 else "tower") for name in header.split(",")]
    path = write("lights.csv", lines([header.split(","), row], ","))
    for source in (path, pd.read_csv(path)):
        (graph,) = Retriever(source, "bm25").graphs
        assert set(rows_of(graph, "head_name")) == {("Old Sow",)}
        assert len(graph) == sum(cell not in ("7", "Old Sow") for cell in row)


def test_another_language_gets_no_english():
    path = write("tiere.csv", "Nr;Name;Gewicht;Lebensraum\n1;Igel;0,9;Wald\n")
    assert sentences(path, language="de") == {"Igel, Gewicht: 0,9", "Igel, Lebensraum: Wald"}
    assert sentences(write("kg.csv", "source,target\nIgel,Wald\n"), language="de") == {"Igel \N{EN DASH} Wald"}


@settings(max_examples=25)
@given(st.lists(st.lists(st.text(' a1.,"\né', max_size=4), min_size=2, max_size=2), min_size=1, max_size=6))
def test_a_large_table_is_read_as_a_small_one_is(rows):
    frame = pd.DataFrame([(at, f"thing {at}", "x", *row) for at, row in enumerate(rows)])
    path = write("things.csv", frame.to_csv(index=False, header=["id", "name", "kind", "one", "other"]))
    by_rows = read_graph(path, format="entities", delimiter=",").manifest["hash"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "SMALL", 0)
        assert read_graph(path, format="entities", delimiter=",").manifest["hash"] == by_rows


def test_each_cell_of_spiders_databases_is_a_fact_a_name_or_a_key_and_each_foreign_key_a_relation(real_data):
    with tarfile.open(real_data / "spider/databases.tar.gz") as archive:
        archive.extractall("spider", filter="data")
    files = sorted(Path("spider").rglob("*.sqlite"))
    assert len(files) > 100
    for file in files:
        graph = read_graph(file)
        facts = graph.facts(np.arange(len(graph))).to_pylist()
        stated = {(fact["head_id"].partition(":")[0], fact["relation"].lower(), fact["tail_name"]) for fact in facts}
        qualifiers = {(each["name"], each["value"]) for fact in facts for each in fact["attributes"]}
        joined = {frozenset(fact[end].partition(":")[0].lower() for end in ("head_id", "tail_id")) for fact in facts}
        entities = [graph.entity(node) for node in range(len(graph.nodes)) if graph.has_id(node)]
        names = {(each.id.partition(":")[0], each.name) for each in entities}
        ids = {each.id for each in entities}
        with closing(sqlite3.connect(file)) as connection:
            for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                keys = connection.execute('SELECT "table", "from" FROM pragma_foreign_key_list(?)', [table]).fetchall()
                foreign = {column.lower() for _, column in keys}
                foreign |= {key.split()[0].split(".")[1].lower() for key in graph.manifest["found_keys"]}
                primary = connection.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [table]).fetchall()
                own_ids = {"id", "ID", *(primary[0] if len(primary) == 1 and len(keys) == 2 else ())}  # Of a join.
                cursor = connection.execute(f'SELECT * FROM "{table}"')
                header = [each[0] for each in cursor.description]
                rows = cursor.fetchall()
                for column, cell in {each for row in rows for each in zip(header, map(as_text, row), strict=True)}:
                    text = " ".join(cell.split())
                    is_fact = (table, column.lower(), text) in stated or (column, cell.strip()) in qualifiers
                    is_name = (table, " ".join(text.replace("_", " ").split())) in names
                    is_key = column.lower() in foreign or f"{table}:{cell.strip()}" in ids or column in own_ids
                    assert not text or is_fact or is_name or is_key, (file.name, table, column, cell)
                found = [key.split()[-1] for key in graph.manifest["found_keys"] if key.startswith(f"{table}.")]
                referred = {other.lower() for other, _ in keys} | {key.partition(".")[0].lower() for key in found}
                for other in refers_to_a_row(connection, table):
                    is_relation = frozenset((table.lower(), other)) in joined or frozenset(referred) in joined
                    assert is_relation, (file.name, table, other)


def refers_to_a_row(connection, table):
    """The tables in which one of its foreign keys finds a row."""
    keys = connection.execute('SELECT "table", "from", "to" FROM pragma_foreign_key_list(?)', [table]).fetchall()
    query = 'SELECT 1 FROM "{}" AS a JOIN "{}" AS b ON a."{}" = b."{}" LIMIT 1'
    return {key[0].lower() for key in keys if key[2] and connection.execute(query.format(table, *key)).fetchall()}


PASSWORD = "s3cret-Pa55"


@pytest.fixture(scope="module")
def postgres():
    programs = next(Path("/usr/lib/postgresql").glob("*/bin"), None)
    if programs is None:
        pytest.skip("PostgreSQL is not installed")
    home = Path(tempfile.mkdtemp())
    user = "postgres" if os.getuid() == 0 else None  # It refuses to run as root.
    (home / "password").write_text(PASSWORD)
    if user:
        shutil.chown(home, user)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def call(program, *arguments):
        subprocess.run([programs / program, "-D", home / "data", *arguments], user=user, cwd=home, check=True)

    call("initdb", "-U", "ann", "-A", "scram-sha-256", "--pwfile", home / "password", "--no-sync", "-E", "UTF8")
    call("pg_ctl", "-w", "-l", home / "log", "-o", f"-h 127.0.0.1 -p {port} -k {home}", "start")
    yield f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/postgres"
    call("pg_ctl", "-m", "immediate", "stop")
    shutil.rmtree(home)


@pytest.mark.xdist_group("postgres")
def test_postgresql_is_read_and_its_password_is_kept_nowhere(postgres, fresh_cache, cli):
    import psycopg

    with psycopg.connect(postgres) as connection:
        connection.execute(SHOP + "CREATE SCHEMA hr; CREATE TABLE hr.sites (name TEXT, opened DATE, is_open BOOL);")
        connection.execute("INSERT INTO hr.sites VALUES ('Quay', '2001-02-03', true)")
    assert sentences(postgres) == SENTENCES | {"Quay was opened on 2001-02-03", "Quay, is open: true"}
    retriever = Retriever(postgres, "bm25")
    retriever.save("saved")
    done = cli("kg", "describe", postgres)
    stored = [path.read_bytes() for top in (fresh_cache, Path("saved")) for path in top.rglob("*") if path.is_file()]
    shown = [pickle.dumps(retriever), f"{retriever!r} {retriever.sources} {done.out} {done.err}".encode()]
    assert done.status == 0
    assert not [each for each in stored + shown if PASSWORD.encode() in each]


@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize("fault", [(PASSWORD, f"{PASSWORD}x"), ("postgresql:", "nosuch:"), ("/postgres", "/absent")])
def test_a_refusal_does_not_show_the_password(postgres, cli, fault):
    url = fault[1].join(postgres.rsplit(fault[0], 1))
    with pytest.raises(InputError, match="cannot be read") as refusal:
        Retriever(url, "bm25")
    cli("init", ".", "--preset", "empty")
    added = cli("kg", "add", "shop", url)
    assert added.status == 2
    assert PASSWORD not in "".join(
        [*traceback.format_exception(refusal.value), added.err, Path("params.yaml").read_text()]
    )


LIGHTS = "Name,Height,Built\nCape Wren,31,1868\nGannet Rock,28,1855\nSkerry Point,40,1901\n"


@pytest.mark.parametrize(
    "text",
    [
        LIGHTS + "Total,99,\n",
        LIGHTS.replace(",", ";").replace(";18", ";1.8").replace(";19", ";1.9"),
    ],
    ids=["a row of totals", "points between thousands"],
)
def test_what_is_added_for_the_eye_is_no_data(text):
    clean, dressed = (read_graph(write(f"{at}/lights.csv", each)) for at, each in enumerate((LIGHTS, text)))
    assert rows_of(dressed, "head", "relation", "tail") == rows_of(clean, "head", "relation", "tail")


def test_a_firm_called_total_stays_and_a_row_of_units_is_refused():
    assert ("total",) in rows_of(read_graph(write("lights.csv", LIGHTS + "Total,35,1924\n")), "head")
    with pytest.raises(InputError, match="row of units"):
        read_graph(write("units.csv", LIGHTS.replace("Built\n", "Built\n,m,year\n")))
