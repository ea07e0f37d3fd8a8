"""A data set's files to one parquet for each split."""

import pyarrow.parquet as pq

from kgnli.io.atomic import atomic_folder
from kgnli.io.progress import log
from kgnli.io.stamps import Watch
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.pairs import Pairs, open_pairs


def run(workspace: Workspace, name: str) -> None:
    dataset = workspace.params.datasets[name]
    # DVC hashes the files afterwards, and would cache what was read of one version under the hash of another.
    watch = Watch([workspace.root / path for path in dataset.splits.values()])
    with atomic_folder(workspace.out("data", name)) as folder:
        for split, path in dataset.splits.items():
            pairs = Pairs(open_pairs(workspace.root / path, dataset.members.get(split), dataset))
            pairs.check_gold()
            with pq.ParquetWriter(folder / f"{split}.parquet", pairs.schema, compression="zstd") as writer:
                for batch in pairs.batches(16_384):
                    writer.write_batch(batch)
            log.info("%s/%s: %s", name, split, pairs.summary())
        watch.check()
