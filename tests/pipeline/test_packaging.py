import sys
import zipfile
from pathlib import Path

from tests.helpers import ROOT, run


def test_the_wheel_holds_every_file_and_makes_a_workspace(tmp_path, monkeypatch):
    assert run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT).status == 0
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall("site")
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    packages = ("kgnli", "kgnli/pipeline", "kgnli/retrieval", "kgnli/embeddings", "kgnli/kg")
    files = [path for name in packages for path in (ROOT / name).rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert packed == {path.relative_to(ROOT).as_posix() for path in files}
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert run("kgnli", "init", "work").status == 0
    assert Path("work/.kgnli/code/kg").resolve() == (tmp_path / "site/kgnli/kg").resolve()
