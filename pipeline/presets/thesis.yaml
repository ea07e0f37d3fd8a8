# The experiments of Gajbhiye (2020): SNLI and SciTail with ConceptNet (5.7 here, 5.5 there) and Aristo Tuple KB.
# Downloads: 498 MB for ConceptNet, three archives of unrecorded size, and BERT-base (about 440 MB).
# Projected for 2 cores: over 2 million facts to encode with BERT-base and three HolE models, about 10 hours with
# bfloat16 hardware and a day without; about 16 GB of memory and 40 GB of disk. A GPU is advisable.
downloads:
  conceptnet:
    url: https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz
    sha256: accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e
  aristo:
    url: https://ai2-public-datasets.s3.amazonaws.com/tuple-kb/aristo-tuple-kb-v4-mar2017.zip
  scitail:
    url: http://data.allenai.org.s3.amazonaws.com/downloads/SciTailV1.1.zip
    sha256: 3fccd37350a94ca280b75998568df85fc2fc62843a3198d644fcbf858e6943d5
  snli:
    url: https://nlp.stanford.edu/projects/snli/snli_1.0.zip
    sha256: afb3d70a5af5d8de0d9d81e2637e0fb8c22d1235c2749d83125ca43dab0dbd3e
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
  snli:
    train: downloads/snli
    dev: downloads/snli
    test: downloads/snli
    members:
      train: snli_1.0/snli_1.0_train.jsonl
      dev: snli_1.0/snli_1.0_dev.jsonl
      test: snli_1.0/snli_1.0_test.jsonl
retrievals:
  # Chapter 4. Its HolE models classify 64.0%, 62.8% and 69.4% of triples correctly.
  snli_rules: {dataset: snli, kgs: [conceptnet], method: heuristic, k: 7, embed: {dim: 150}}
  scitail_rules: {dataset: scitail, kgs: [conceptnet], method: heuristic, k: 15, embed: {dim: 100}}
  scitail_aristo_rules: {dataset: scitail, kgs: [aristo], method: heuristic, k: 11, embed: {dim: 100}}
  # Chapter 6.
  snli_context: {dataset: snli, kgs: [conceptnet], method: contextual, encoder: google-bert/bert-base-uncased, k: 11}
  scitail_context: {dataset: scitail, kgs: [conceptnet], method: contextual, encoder: google-bert/bert-base-uncased, k: 13}
  scitail_aristo_context: {dataset: scitail, kgs: [aristo], method: contextual, encoder: google-bert/bert-base-uncased, k: 7}
runs: {}
