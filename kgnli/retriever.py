"""Retrieval from Python."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from kgnli import saved
from kgnli.embeddings.hardware import resolve_device
from kgnli.embeddings.text.hub import pin
from kgnli.graphs import locate
from kgnli.inspection.graph import to_networkx
from kgnli.io import limits
from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError, excerpt
from kgnli.io.extras import needing_extra
from kgnli.io.progress import log
from kgnli.io.replacing import replacing
from kgnli.kg.statistics import describe
from kgnli.kg.store import Graph
from kgnli.results import Facts, Passage
from kgnli.retrieval import fitted
from kgnli.retrieval.augmented.choices import has_choices, queries_of
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.entities import Entities
from kgnli.retrieval.evaluation.answers import has_answers
from kgnli.retrieval.evaluation.report import against_answers, against_gold
from kgnli.retrieval.evaluation.scorer import has_gold
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.execution.factory import open_executor
from kgnli.retrieval.execution.writer import BATCH_ROWS, augmented, write_augmented
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.inputs import checked_pair, read_pairs
from kgnli.retrieval.options import RetrievalOptions, ScaleOptions, ignored_by
from kgnli.retrieval.pairs import Pairs
from kgnli.shared_engine import SharedEngine

if TYPE_CHECKING:
    from kgnli.retrieval.answers.sparql.store import Rows

_LONGEST_CHAIN = 3


class Retriever:
    """Finds the facts that bear on a question, or on a premise and a hypothesis.

    `kgs` is one KG or a list; each is a path, a DataFrame, a networkx graph, the name of a KG in the current
    workspace, or a `KG`. `method` and `k` default to a saved retriever's, or else to `hybrid` and 10.
    `options` are a retrieval's other params, such as `encoder`, `lemmas` or `workers`.
    Threads may share a retriever, and it can be pickled for other processes of the same machine.
    """

    def __init__(self, kgs: Any, method: str | None = None, k: int | None = None, **options: Any) -> None:
        scale = {name: options.pop(name) for name in ScaleOptions.model_fields if name in options}
        self._scale = ScaleOptions.parse(scale)
        self.sources = locate(kgs)
        options |= {name: value for name, value in (("method", method), ("k", k)) if value is not None}
        folder = self.sources[0].saved if len({source.saved for source in self.sources}) == 1 else None
        parsed = folder.options.changed(options) if folder else RetrievalOptions.parse(options)
        parsed = parsed.suited_to(source.options.language for source in self.sources)
        idle = [name for name in parsed.ignored() if name in options]
        if idle:
            log.warning("%s", ignored_by(parsed.method, idle).capitalize())
        # A large KG takes minutes to read; a wrong name should not wait for it.
        if parsed.needs_encoder:
            pin(parsed.encoder, parsed.revision)
        ranker = parsed.params().get("ranker")
        if ranker:
            fitted.read_fitted(Path(ranker))
        if parsed.reranker:
            pin(parsed.reranker, parsed.reranker_revision)
        if not self._scale.scheduler and parsed.device not in ("auto", "cpu"):
            resolve_device(parsed.device)
        index = folder.index_for(parsed) if folder else None
        self._shared = SharedEngine([source.open() for source in self.sources], parsed, index)
        self.sources = [source.without_data() for source in self.sources]

    @classmethod
    def load(cls, folder: str | os.PathLike[str], **options: Any) -> Self:
        """From a folder that `save` wrote. `options` replace the saved params."""
        path = Path(folder).expanduser()
        saved.require(path)
        return cls(path, **options)

    @classmethod
    def of_stores(
        cls, graphs: Sequence[Graph], options: RetrievalOptions, index: Path | None, encoders: dict[Any, Any]
    ) -> Self:
        """For the service, whose KGs are open and whose options are resolved. It loads its models now."""
        self = object.__new__(cls)
        self.sources = []
        self._scale = ScaleOptions()
        self._shared = SharedEngine(graphs, options, index, encoders)
        with self._shared.held():
            return self

    def __repr__(self) -> str:
        kgs = ", ".join(f"{graph.name}: {len(graph):,} facts" for graph in self.graphs)
        params = {"method": self.options.method, "k": self.options.k} | self.options.model_dump(exclude_defaults=True)
        return f"Retriever([{kgs}], {', '.join(f'{name}={value!r}' for name, value in params.items())})"

    @property
    def graphs(self) -> list[Graph]:
        return self._shared.graphs

    @property
    def options(self) -> RetrievalOptions:
        return self._shared.options

    @property
    def index(self) -> Path | None:
        """The facts' saved vectors, if it came from a folder that has them."""
        return self._shared.index

    @property
    def engine(self) -> Engine:
        """For a caller that keeps other threads away from it."""
        with self._shared.held() as engine:
            return engine

    @property
    def entities(self) -> Entities:
        """Look-ups by name. Like `engine`, it is for one thread."""
        return Entities(self.engine.method.analyser.linker)

    @property
    def paths(self) -> list[Path]:
        """The files and folders that the KGs were read from."""
        return list(dict.fromkeys(path for source in self.sources for path in source.paths))

    def describe(self) -> list[dict[str, Any]]:
        """For each KG, its `types`, the `schema` of its relations, and what was `dropped` or left `unread`."""
        return list(map(describe, self.graphs))

    def query(self, premise: str, hypothesis: str = "", k: int | None = None) -> Facts:
        """A list of the facts for a question or a pair, best first. It also has `answers`, `chains` and a `note`."""
        return Facts.from_row(self.row(premise, hypothesis, k), self.graphs, self.options.min_relevance)

    def row(self, premise: str, hypothesis: str = "", k: int | None = None) -> dict[str, Any]:
        """One pair as the augmented parquet would hold it, in plain lists and dicts."""
        pair = checked_pair(premise, hypothesis)
        with self._shared.held() as engine:
            return engine.rows([pair], k)[0]

    def sparql(self, query: str) -> "Rows":
        """The `columns` and `rows` of a read-only query on the RDF that `export` writes."""
        return self.engine.rdf.run(query)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes the KGs as Turtle."""
        from kgnli.pipeline.outputs import check_output

        check_output(Path(path), ".ttl", self.paths)
        with atomic_file(Path(path)) as scratch:
            self.engine.rdf.write(scratch)

    def columns(self, pairs: Sequence[Pair], k: int | None = None) -> pa.RecordBatch:
        """What retrieval adds to these pairs in the parquet."""
        with self._shared.held() as engine:
            return engine.columns(pairs, k)

    def context(
        self,
        question: str,
        max_tokens: int | None = None,
        *,
        hypothesis: str = "",
        k: int | None = None,
        count_tokens: Callable[[str], int] | None = None,
    ) -> str:
        """Text for a prompt: the answer, and a line `[fact_id] sentence` for each relevant fact. It may be empty.

        No chain is cut. Tokens are estimated, on the high side, unless `count_tokens` counts them as your model does.
        """
        return self.query(question, hypothesis, k).context(max_tokens, count_tokens)

    def graph(self, premise: str, hypothesis: str = "") -> Any:
        """One pair's triples as a networkx `MultiDiGraph`."""
        return to_networkx(self.row(premise, hypothesis))

    def augment(self, pairs: Any, **options: Any) -> Any:
        """A DataFrame with the augmented parquet's columns.

        `pairs` is a path, a DataFrame, or a list of questions, of dicts or of (premise, hypothesis) tuples. `options`
        say how to read it, such as `columns` or `encoding`.
        """
        read = read_pairs(pairs, **options)
        with self._executor() as executor, executor.engine.method.job(read.count):
            return pa.Table.from_batches(augmented(executor, _prepared(executor, read), read.count)).to_pandas()

    def write(self, pairs: Any, path: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """As `augment`, but streamed into a parquet file. Returns the retrieval's metrics."""
        from kgnli.pipeline.outputs import check_output

        read = read_pairs(pairs, **options)
        check_output(Path(path), ".parquet", [read.table.origin, *self.paths])
        with atomic_file(Path(path)) as scratch, self._executor() as executor, executor.engine.method.job(read.count):
            return write_augmented(executor, _prepared(executor, read), read.count, scratch).metrics()

    def estimate(self, pairs: Any, **options: Any) -> dict[str, Any]:
        """What `augment` would cost: `total_seconds`, its parts, and the facts `to_encode` with their bytes."""
        from kgnli.retrieval.execution.job_estimate import estimate_job

        read = read_pairs(pairs, **options)
        total = sum(map(len, map(queries_of, read.batches(BATCH_ROWS)))) if has_choices(read.schema) else read.count
        with self._executor() as executor:
            return estimate_job(executor, map(queries_of, read.batches(BATCH_ROWS)), total).report()

    def evaluate(self, pairs: Any, misses: int = 3, **options: Any) -> dict[str, Any]:
        """Recall, MRR and nDCG against a `gold` column, with the worst `misses`.

        Against `answers` or `chains`, how often the facts hold a `whole_chain`, and the `first_chain` is right.
        """
        read = read_pairs(pairs, **options)
        read.check_gold(required=not has_answers(read.schema))
        batches = list(read.batches(BATCH_ROWS))
        found = dict[str, Any](method=self.options.method, k=self.options.k)
        with self._shared.held() as engine:
            if has_answers(read.schema):
                found |= against_answers(engine, batches, read.table.origin)
            if has_gold(batches):
                scores = against_gold(engine, batches, read.table.origin, misses)
                found |= scores | {"intervals": scores["intervals"] | found.get("intervals", {})}
        return found

    def fit(self, examples: Any, folder: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """Learns from questions with `answers` or `gold` facts, and writes a folder for the param `ranker`.

        Returns the scores before and after on held-out examples, and the examples that could not be used.
        """
        from kgnli.pipeline.outputs import check_place
        from kgnli.retrieval.fit.run import fit

        read = read_pairs(examples, **options)
        read.check_gold()
        path = Path(folder).expanduser()
        check_place(path, [read.table.origin, *self.paths])
        with replacing(path.resolve(), fitted.MANIFEST, "ranker") as scratch:
            return fit(self.graphs, self.options, list(read.batches(BATCH_ROWS)), read.table.origin, scratch)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes a folder that `load` opens on any machine. Every fact that the method could need is encoded first."""
        from kgnli.pipeline.outputs import check_place

        path = Path(folder).expanduser().resolve()
        check_place(path, [each for each in self.paths if each.parent != path])
        with self._executor() as executor:
            saved.save(path, self.graphs, self.options, executor)

    def as_langchain(self, k: int | None = None, **fields: Any) -> Any:
        """A LangChain `BaseRetriever`, with a document for each fact or chain. `k` is the number of documents."""
        with needing_extra("langchain"):
            from kgnli.adapters.langchain import KgnliRetriever
        return KgnliRetriever(search=self._passages, k=k, **fields)

    def as_llamaindex(self, k: int | None = None) -> Any:
        """A LlamaIndex `BaseRetriever`, with a node for each fact or chain. `k` is the number of nodes."""
        with needing_extra("llamaindex"):
            from kgnli.adapters.llamaindex import KgnliRetriever
        return KgnliRetriever(self._passages, k)

    def _passages(self, question: str, count: int | None) -> list[Passage]:
        if count is None:
            return self.query(question).relevant
        if not isinstance(count, int) or count < 1:
            raise InputError(f"k is {excerpt(count)}", "Give a whole number, of 1 or more.")
        most = self.options.rerank_depth if self.options.reranker else limits.K.value
        return self.query(question, k=max(count, min(count * _LONGEST_CHAIN, most))).relevant[:count]

    @contextmanager
    def _executor(self) -> Iterator[Executor]:
        if not self._scale.is_spread:
            with self._shared.held() as engine:
                yield Executor(engine)
            return
        with open_executor(self.graphs, self.options, self._scale, self._shared.index) as own:
            yield own


def _prepared(executor: Executor, pairs: Pairs) -> Iterable[pa.RecordBatch]:
    executor.prepare(map(queries_of, pairs.batches(BATCH_ROWS)), pairs.count)
    return pairs.batches(BATCH_ROWS)
