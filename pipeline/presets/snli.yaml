# SNLI (570,152 pairs) with ConceptNet 5.7 (3.4 million English edges).
# Downloads: 498 MB for ConceptNet, SNLI's archive of unrecorded size, and the encoder (about 90 MB).
# Projected for 2 cores: about 2 million facts to encode and 570,152 pairs to rank them for, 8 hours or more;
# about 2 GB of memory and 14 GB of disk.
downloads:
  conceptnet:
    url: https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz
    sha256: accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e
  snli:
    url: https://nlp.stanford.edu/projects/snli/snli_1.0.zip
    sha256: afb3d70a5af5d8de0d9d81e2637e0fb8c22d1235c2749d83125ca43dab0dbd3e
kgs:
  conceptnet: {source: downloads/conceptnet}
datasets:
  snli:
    train: downloads/snli
    dev: downloads/snli
    test: downloads/snli
    members:
      train: snli_1.0/snli_1.0_train.jsonl
      dev: snli_1.0/snli_1.0_dev.jsonl
      test: snli_1.0/snli_1.0_test.jsonl
retrievals:
  snli: {dataset: snli, kgs: [conceptnet], method: hybrid, k: 10}
  snli_rules: {dataset: snli, kgs: [conceptnet], method: heuristic, k: 7}
runs: {}
