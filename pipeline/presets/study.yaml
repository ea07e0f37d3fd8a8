# Did the facts help? Our own study: five models on SciTail and two on SNLI and Breaking NLI, each with both controls.
# It downloads only the encoder (about 90 MB). Link `data` to the folder that docs/benchmarks.md describes, install
# WordNet 3.0 (Debian's wordnet-base), and run `kgnli study knowledge`.
# It takes about six hours of one core with bfloat16 hardware, and about twice that without.
downloads: {}
kgs:
  conceptnet: {source: data/conceptnet/assertions-en-subset.csv.gz, sentences: thesis}
  wordnet: {source: /usr/share/wordnet, sentences: thesis}
datasets:
  scitail:
    train: data/scitail/train-partial.tsv.gz
    dev: data/scitail/scitail_1.0_dev.tsv.gz
    test: data/scitail/scitail_1.0_test.tsv.gz
  snli:
    train: data/snli/train-partial.jsonl.gz
    dev: data/snli/snli_1.0_dev.jsonl.gz
    test: data/snli/snli_1.0_test.jsonl.gz
  breaking-nli: {train: .kgnli/none, dev: .kgnli/none, test: data/breaking-nli/dataset.jsonl.gz}
  med: {train: .kgnli/none, dev: .kgnli/none, test: data/med/MED.tsv.gz}
retrievals:
  scitail_paths: &paths {dataset: scitail, kgs: [wordnet, conceptnet], method: paths, lemmas: true, k: 40}
  scitail_rules: &rules {dataset: scitail, kgs: [conceptnet], method: heuristic, k: 15, embed: {epochs: 20}}
  scitail_context: {dataset: scitail, kgs: [conceptnet], method: contextual}
  scitail_hybrid: {dataset: scitail, kgs: [conceptnet], method: hybrid, embed: {epochs: 20}}
  scitail_graphs: {dataset: scitail, kgs: [conceptnet], method: subgraph, embed: {model: ppmi, dim: 50}}
  snli_paths: {<<: *paths, dataset: snli}
  snli_rules: {<<: *rules, dataset: snli, k: 7}
runs: {}
studies:
  knowledge:
    # Three seeds, and all three conditions.
    - &esim
      retrieval: snli_paths
      model: aligned_esim
      tests: [breaking-nli]
      word_vectors: &glove data/vectors/glove.6B.50d-subset.txt.gz
      hidden: 64
      epochs: 3
      batch_size: 64
      lr: 0.003
      dropout: [[mlp]]
      dropout_rate: 0.1
      vote_weight: 5
    - retrieval: snli_paths
      model: aligned_bert
      tests: [breaking-nli]
      train_share: 0.33
      epochs: 1
      batch_size: 64
      lr: 0.00015
      dropout: [[mlp]]
      vote_weight: 2
    - {retrieval: scitail_paths, model: aligned_esim, word_vectors: *glove, epochs: 3}
    - {retrieval: scitail_paths, model: aligned_bert, epochs: 1, lr: 0.0001}
    - &biecam {retrieval: scitail_rules, model: biecam, word_vectors: *glove, epochs: 3, baseline: false,
               architecture: original}
    - &exbert {retrieval: scitail_context, model: exbert, k: 3, epochs: 1, lr: 0.0001, baseline: false,
               architecture: original}
    - {retrieval: scitail_graphs, model: conseqnet, word_vectors: *glove, epochs: 3, hidden: 50, lr: 0.003,
       architecture: original}
    # One seed.
    - {<<: *esim, monotonicity: 0.1, tests: [breaking-nli, med], seed: 0, knowledge: retrieved}
    - {<<: *esim, link_kinds: false, seed: 0, knowledge: retrieved}
    - {retrieval: snli_rules, model: biecam, word_vectors: *glove, hidden: 64, epochs: 3, lr: 0.003, baseline: false,
       tests: [breaking-nli], train_share: 0.33, batch_size: 64, dropout: [[mlp]], dropout_rate: 0.1, seed: 0,
       architecture: original}
    - {retrieval: snli_rules, model: exbert, k: 1, epochs: 1, lr: 0.00015, baseline: false,
       tests: [breaking-nli], train_share: 0.1, batch_size: 64, dropout: [[mlp]], seed: 0, architecture: original}
    - {<<: *biecam, retrieval: scitail_hybrid, seed: 0, knowledge: retrieved}
    - {<<: *exbert, retrieval: scitail_hybrid, seed: 0, knowledge: retrieved}
    - {<<: *biecam, k: [1, 3, 7], seed: 0, knowledge: retrieved}
    - retrieval: scitail_rules
      model: cam
      architecture: original
      word_vectors: *glove
      epochs: 3
      seed: 0
      dropout_rate: 0.3
      # Model 13 is printed the same as model 9.
      dropout: [table_5_1_model_1, table_5_1_model_2, table_5_1_model_3, table_5_1_model_4, table_5_1_model_5,
                table_5_1_model_6, table_5_1_model_7, table_5_1_model_8, table_5_1_model_9, table_5_1_model_10,
                table_5_1_model_11, table_5_1_model_12]
