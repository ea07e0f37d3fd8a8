import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ruamel.yaml import YAML

from kgnli.kg.ingest import ingest
from kgnli.kg.options import GraphOptions
from kgnli.kg.store import Graph
from kgnli.pipeline.links import LAYERS

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "pipeline/presets/sample"


def assembled(folder):
    """A copy of the package as a wheel holds it, in `folder`."""
    package = shutil.copytree(ROOT / "kgnli", folder / "kgnli")
    for name in LAYERS:
        shutil.copytree(ROOT / name, package / name)
    return package


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def stages(self):
        """The stages that DVC ran."""
        assert self.status == 0, self.out + self.err
        return set(re.findall(r"Running stage '(.*)'", self.out))


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    return Result(done.returncode, done.stdout, done.stderr)


def write(name, content):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_graph(path, name="kg", **options):
    folder = Path(tempfile.mkdtemp(dir=".")).absolute() / "store"
    ingest(Path(path), GraphOptions(**options), folder)
    return Graph(folder, name)


def graph_of(*triples, name="kg", **options):
    """Each triple is written `head relation tail`."""
    return read_graph(write(f"{name}.tsv", "\n".join("\t".join(each.split()) for each in triples)), name, **options)


def rows_of(graph, *fields):
    facts = graph.facts(np.arange(len(graph))).to_pylist()
    return [tuple(fact[field] for field in fields or ("head", "relation", "tail")) for fact in facts]


def sample_pairs(split="dev"):
    rows = map(json.loads, (SAMPLE / f"{split}.jsonl").read_text().splitlines())
    return [(row["premise"], row["hypothesis"]) for row in rows]


def facts_in(frame):
    return [[(fact["kg"], fact["triple_id"], fact["reason"]) for fact in facts] for facts in frame["knowledge"]]


def edit(change):
    path, yaml = Path("params.yaml"), YAML()
    params = yaml.load(path)
    change(params)
    yaml.dump(params, path)


def repro(*targets):
    return run("dvc", "repro", *targets)
