"""Speed and quality on real data, each figure beside its baseline from the same run. See docs/benchmarks.md."""
