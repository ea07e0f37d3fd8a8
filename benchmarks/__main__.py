"""`python -m benchmarks [NAME…]` runs those named, or all. It exits with 1 if a target is missed."""

import os
import sys
from importlib import import_module
from pathlib import Path

BENCHMARKS = (
    "encoding",
    "encoding_peers",
    "contextual_speed",
    "bm25_speed",
    "hybrid_speed",
    "reranker",
    "ingest_speed",
    "wide_table",
    "start_up",
    "first_answer",
    "busy_machine",
    "growth",
    "full_size",
    "hole_speed",
    "link_prediction",
    "embedding_speed",
    "bag_of_words",
    "positive_control",
    "training_speed",
    "training_memory",
    "precision",
    "limits",
    "answering",
    "sql_model",
    "chains",
    "relevance",
    "hybrid_fit",
    "hybrid_encoders",
    "hybrid_transfer",
    "swapped_words",
    "dense_recall",
    "subgraph_speed",
    "service",
    "paging",
    "inspector",
)


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"Unknown benchmark {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    if not (data := os.environ.get("KGNLI_TEST_DATA")):
        print("Skipped: KGNLI_TEST_DATA does not name the folder of real data (see docs/benchmarks.md).")
        return 0
    missed = False
    for name in names or BENCHMARKS:
        for result in import_module(f"benchmarks.{name}").run(Path(data).absolute()):
            print(result, flush=True)
            missed = missed or result.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
