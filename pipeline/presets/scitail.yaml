# SciTail (27,026 pairs) with ConceptNet 5.7 (3.4 million English edges) and Aristo Tuple KB v4.
# Downloads: 498 MB for ConceptNet, two archives of unrecorded size, and the encoder (about 90 MB).
# Projected for 2 cores: up to a million facts to encode and 27,026 pairs to rank them for, about an hour;
# about 2 GB of memory and 8 GB of disk.
downloads:
  conceptnet:
    url: https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz
    sha256: accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e
  aristo:
    url: https://ai2-public-datasets.s3.amazonaws.com/tuple-kb/aristo-tuple-kb-v4-mar2017.zip
  scitail:
    url: http://data.allenai.org.s3.amazonaws.com/downloads/SciTailV1.1.zip
    sha256: 3fccd37350a94ca280b75998568df85fc2fc62843a3198d644fcbf858e6943d5
kgs:
  conceptnet: {source: downloads/conceptnet}
  aristo: {source: downloads/aristo, member: COMBINED-KB.tsv}
datasets:
  scitail:
    train: downloads/scitail
    dev: downloads/scitail
    test: downloads/scitail
    members:
      train: SciTailV1.1/tsv_format/scitail_1.0_train.tsv
      dev: SciTailV1.1/tsv_format/scitail_1.0_dev.tsv
      test: SciTailV1.1/tsv_format/scitail_1.0_test.tsv
retrievals:
  scitail: {dataset: scitail, kgs: [conceptnet, aristo], method: hybrid, k: 10}
  scitail_rules: {dataset: scitail, kgs: [conceptnet, aristo], method: heuristic, k: 15}
runs: {}
