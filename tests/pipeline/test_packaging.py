import sys
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from kgnli.pipeline.links import LAYERS
from tests.helpers import ROOT, assembled, repro, run, write


def test_the_wheel_holds_every_file_and_works_beside_the_users_own_modules(tmp_path, monkeypatch):
    # `build` makes the wheel from the sdist, so this holds of both.
    assert run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT).status == 0
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall("site")
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = [path for path in assembled(tmp_path / "copy").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert packed == {path.relative_to(tmp_path / "copy").as_posix() for path in files}
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert {name.partition("/")[0] for name in packed} == {"kgnli"}
    assert run("kgnli", "init", "work", "--preset", "empty").status == 0
    assert Path("work/.kgnli/package/kg").resolve() == (tmp_path / "site/kgnli/kg").resolve()
    monkeypatch.chdir("work")
    for name in ("pipeline", "kg", "retrieval", "embeddings", "nli", "trials"):
        write(f"{name}.py", "raise SystemExit('the user has a module of this name')")
    write("pets.csv", "dog,IsA,animal\n")
    write("script.py", "import kgnli\nprint(kgnli.Retriever('pets.csv', 'bm25').query('a dog')[0].tail)")
    assert run(sys.executable, "script.py").out == "animal\n"
    assert run("kgnli", "kg", "add", "pets", "pets.csv").status == 0
    assert "ingest@pets" in repro().stages


def test_a_checkout_needs_no_links_and_has_each_class_once():
    assert not [path for name in ("kgnli", *LAYERS) for path in (ROOT / name).rglob("*") if path.is_symlink()]
    assert "Import this package as kgnli.kg" in run(sys.executable, "-c", "import kg.store", cwd=ROOT).err


def test_a_query_imports_no_model_and_nothing_of_the_pipeline():
    script = "import sys, kgnli; kgnli.Retriever('pets.csv', 'bm25').query('a dog'); print(*sys.modules)"
    write("pets.csv", "dog,IsA,animal\n")
    modules = run(sys.executable, "-c", script).out.split()
    assert "kgnli.retrieval.engine" in modules
    assert not [name for name in modules if name.startswith(("kgnli.nli", "kgnli.trials", "kgnli.pipeline"))]


def test_each_requirement_has_a_minimum_that_make_lowest_installs_and_allows_the_pinned_version():
    def versions(text):
        pins = (line.split("==") for line in text.splitlines() if not line.startswith("#"))
        return {canonicalize_name(name): version for name, version in pins}

    pinned, lowest = (
        versions((ROOT / "constraints.txt").read_text()),
        versions(run(sys.executable, ROOT / ".ci/lowest.py").out),
    )
    assert lowest.keys() == pinned.keys()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for name, extra in project["optional-dependencies"].items() if name != "dev" for each in extra]
    for required in map(Requirement, project["dependencies"] + extras):
        name = canonicalize_name(required.name)
        assert [each.version for each in required.specifier if each.operator in (">=", "==")] == [lowest[name]]
        assert pinned[name] in required.specifier
