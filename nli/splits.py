"""An augmented parquet file, streamed as examples and batches."""

import os
import pickle
import random
import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from kgnli.io.errors import InputError
from kgnli.nli.controls import Donors, draw, with_facts_of
from kgnli.nli.examples import TEXTS, Example, columns_for, examples_of
from kgnli.nli.models.options import AlignedOptions
from kgnli.nli.monotonicity import derived, not_entailed
from kgnli.nli.options import Condition, RunOptions, TrainingOptions
from kgnli.retrieval.augmented.reader import open_augmented
from kgnli.retrieval.augmented.schema import Output

_POOL_ROWS = 8192  # Shuffled and sorted together. This, not the file's size, sets the memory.

SortKey = Callable[[Example], tuple[int, ...]]


class _ExampleCache:
    """Finding a row group's links costs half as much as training on it, so they wait on disk for the next epoch."""

    def __init__(self) -> None:
        self._file, self._starts = tempfile.TemporaryFile(), dict[int, int]()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def get(self, index: int, read: Callable[[], list[Example]]) -> list[Example]:
        if index in self._starts:
            self._file.seek(self._starts[index])
            examples: list[Example] = pickle.load(self._file)
        else:
            examples = read()
            self._starts[index] = self._file.seek(0, os.SEEK_END)
            pickle.dump(examples, self._file)
        return examples


class Split:
    """With `training`, only the labelled rows within the run's `train_share` count, and derived pairs join them."""

    def __init__(self, path: Path, options: RunOptions, training: bool = False) -> None:
        self.path = path
        self._condition = options.condition
        self._training = training
        self._share: float = options.train_share if isinstance(options, TrainingOptions) else 1
        self._batch_size = options.batch_size if isinstance(options, TrainingOptions) else 1
        self.file, self.metadata = open_augmented(path)
        self._derived_share = (options.monotonicity or 0) if training and isinstance(options, AlignedOptions) else 0
        reads_links = self._condition.form == "links" and (self._condition.reads_facts or self._derived_share)
        self._linked = _ExampleCache() if training and reads_links else None
        if not self.metadata:
            raise InputError("this file has lost its kgnli metadata", "Write it again with kgnli.", file=path)
        try:
            options.check_facts(
                self.metadata["method"], Output(**self.metadata["output"]), self.metadata["params"]["k"]
            )
        except InputError as error:
            raise InputError(error.cause, error.remedy, file=path) from None

    @cached_property
    def labels(self) -> Counter[str]:
        return Counter(example.label for example in self.texts() if example.label is not None)

    @cached_property
    def size(self) -> int:
        """The labelled pairs of an epoch, with the derived ones."""
        return sum(1 for _ in self.examples()) if self._derived_share else self.labels.total()

    def texts(self) -> Iterator[Example]:
        """The examples without their facts, which is much quicker."""
        for group in range(self.file.num_row_groups):
            yield from self._read(group, Condition())

    def examples(self) -> Iterator[Example]:
        """With their own facts, whatever the control."""
        for group in range(self.file.num_row_groups):
            yield from self._with_facts(group)

    def group(self, index: int) -> list[Example]:
        """One row group, in order."""
        examples = self._with_facts(index)
        if self._condition.knowledge != "shuffled":
            return examples
        return [with_facts_of(self._donors.of(each), each, self._condition.seed) for each in examples]

    def batches(self, epoch: int, key: SortKey | None) -> Iterator[list[Example]]:
        """An epoch in random order. With `key`, a batch holds examples of like length, so little is padding."""
        rng = random.Random(f"{self._condition.seed}|{epoch}")
        size = self._batch_size
        order = rng.sample(range(self.file.num_row_groups), self.file.num_row_groups)
        pool: list[Example] = []
        for index in order:
            pool += self.group(index)
            if len(pool) >= _POOL_ROWS or index == order[-1]:
                rng.shuffle(pool)
                whole = len(pool) if index == order[-1] else len(pool) // size * size
                ready = sorted(pool[:whole], key=key) if key else pool[:whole]
                pool = pool[whole:]
                batches = in_batches(ready, size)
                rng.shuffle(batches)
                yield from batches

    @cached_property
    def _donors(self) -> Donors[Example]:
        return Donors(self.examples(), self._condition.seed)

    def _with_facts(self, index: int) -> list[Example]:
        read = (
            partial(self._with_derived, index) if self._derived_share else partial(self._read, index, self._condition)
        )
        return self._linked.get(index, read) if self._linked else read()

    def _with_derived(self, index: int) -> list[Example]:
        """The controls train on the same pairs, so the links are read for them too."""
        other_label = not_entailed(self.labels)
        if not other_label:
            cause = "`monotonicity` derives pairs that are labelled entailment and neutral, and training lacks those"
            raise InputError(cause, "Name the labels so, or remove the param.", file=self.path)
        examples = self._read(index, self._condition._replace(knowledge="retrieved"))
        seed = self._condition.seed
        examples += [new for each in examples for new in derived(each, self._derived_share, other_label, seed)]
        return examples if self._condition.reads_facts else [Example(*each[:3]) for each in examples]

    def _read(self, index: int, condition: Condition) -> list[Example]:
        rows = self.file.read_row_group(index, columns_for(condition), use_threads=False)
        if self._training:
            texts = examples_of(rows.select(TEXTS), Condition())
            seed = self._condition.seed
            rows = rows.filter([each.label is not None and draw(each, seed, "share") < self._share for each in texts])
        return examples_of(rows, condition, self.metadata["output"]["per_side"])


def in_batches(examples: Sequence[Example], size: int) -> list[list[Example]]:
    return [list(examples[start : start + size]) for start in range(0, len(examples), size)]


def training_labels(splits: dict[str, Split]) -> list[str]:
    """The classes of the training split. The other splits may have no others."""
    train = splits["train"]
    share = " (`train_share` may be too small)" if train.labels.total() < train.file.metadata.num_rows / 2 else ""
    if len(train.labels) < 2:
        found = f"only the label '{next(iter(train.labels))}'" if train.labels else "no labels"
        remedy = "Training needs two classes or more. Check the label column, which the `columns` option can name."
        raise InputError(f"the training split has {found}", remedy, file=train.path)
    for name, split in splits.items():
        unseen = sorted(set(split.labels) - set(train.labels))
        if unseen:
            cause = f"the {name} split has the label '{unseen[0]}', which training never sees{share}"
            raise InputError(
                cause, f"Spell the labels alike. Training has: {', '.join(sorted(train.labels))}.", file=split.path
            )
    return sorted(train.labels)
