# The experiments of Gajbhiye (2020): SNLI and SciTail with ConceptNet (5.7 here, 5.5 there) and Aristo Tuple KB.
# Downloads: 498 MB for ConceptNet, 2.2 GB for GloVe, three archives of unrecorded size, and BERT-base (about 440 MB).
# Projected for 2 cores: over 2 million facts to encode with BERT-base and three HolE models, about a day with
# bfloat16 hardware and two without; about 16 GB of memory and 40 GB of disk. Training would then take weeks, so
# use a GPU, or run one stage, as in `dvc repro train@scitail_biecam`. `published` is the thesis's test accuracy.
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
  glove:
    url: https://nlp.stanford.edu/data/glove.840B.300d.zip
    sha256: c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f
kgs:
  conceptnet: {source: downloads/conceptnet, sentences: thesis}
  aristo: {source: downloads/aristo, member: COMBINED-KB.tsv, sentences: thesis}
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
runs:
  # The thesis gives search grids and no winners, so these take middle values.
  snli_esim: &snli
    {retrieval: snli_rules, model: esim, published: 88.0, word_vectors: downloads/glove, hidden: 300, lr: 0.0004,
     batch_size: 64, weight_decay: 1e-5, dropout_rate: 0.3, epochs: 20}
  snli_cam: &original {<<: *snli, retrieval: snli_rules, model: cam, architecture: original, published: 86.1}
  snli_decomposable: {<<: *original, retrieval: snli_rules, model: decomposable, hidden: 200, published: 86.3}
  snli_bidcam: {<<: *original, retrieval: snli_rules, model: bidcam, k: 5, hidden: 200, published: 86.7}
  snli_biecam: {<<: *original, retrieval: snli_rules, model: biecam, k: 7, published: 88.8}
  scitail_cam: &scitail {<<: *original, retrieval: scitail_rules, model: cam, hidden: 100, published: 77.2}
  scitail_decomposable: {<<: *scitail, retrieval: scitail_rules, model: decomposable, hidden: 200, published: 72.3}
  scitail_esim: {<<: *snli, retrieval: scitail_rules, model: esim, hidden: 300, published: 70.6}
  scitail_bidcam: {<<: *scitail, retrieval: scitail_rules, model: bidcam, k: 11, hidden: 200, published: 76.8}
  scitail_biecam: {<<: *scitail, retrieval: scitail_rules, model: biecam, k: 15, hidden: 300, published: 77.6}
  scitail_aristo_bidcam: {<<: *scitail, retrieval: scitail_aristo_rules, model: bidcam, k: 7, hidden: 200, published: 77.3}
  scitail_aristo_biecam: {<<: *scitail, retrieval: scitail_aristo_rules, model: biecam, k: 11, hidden: 300, published: 78.6}
  snli_bert: &bert
    {retrieval: snli_context, model: bert, published: 90.8, encoder: google-bert/bert-base-uncased, lr: 2e-5,
     batch_size: 24, epochs: 3, max_pair_tokens: 40, max_fact_tokens: 15}
  snli_exbert: {<<: *bert, retrieval: snli_context, model: exbert, architecture: original, published: 91.5}
  scitail_bert: {<<: *bert, retrieval: scitail_context, model: bert, max_pair_tokens: 60, published: 92.5}
  scitail_exbert: {<<: *bert, retrieval: scitail_context, model: exbert, architecture: original, max_pair_tokens: 60, published: 95.2}
  scitail_aristo_exbert: {<<: *bert, retrieval: scitail_aristo_context, model: exbert, architecture: original, max_pair_tokens: 60, published: 95.9}
