# The params.yaml behind docs/results.md. `data` is a link to the folder that KGNLI_TEST_DATA names.
downloads: {}
kgs:
  conceptnet: {source: data/conceptnet/assertions-en-subset.csv.gz}
  wordnet: {source: /usr/share/wordnet}
datasets:
  scitail: &scitail
    train: data/scitail/train-partial.tsv.gz
    dev: data/scitail/scitail_1.0_dev.tsv.gz
    test: data/scitail/scitail_1.0_test.tsv.gz
  scitail_no_dev: {<<: *scitail, dev: .kgnli/none}
  snli:
    train: data/snli/train-partial.jsonl.gz
    dev: data/snli/snli_1.0_dev.jsonl.gz
    test: data/snli/snli_1.0_test.jsonl.gz
retrievals:
  scitail_rules: {dataset: scitail, kgs: [conceptnet], method: heuristic, k: 15, embed: {epochs: 20}}
  scitail_hybrid: {dataset: scitail, kgs: [conceptnet]}
  scitail_one: {dataset: scitail_no_dev, kgs: [conceptnet], method: heuristic, k: 1}
  snli_rules: {dataset: snli, kgs: [conceptnet], method: heuristic, k: 7, embed: {epochs: 20}}
  snli_joins: {dataset: snli, kgs: [wordnet, conceptnet], method: paths, lemmas: true, k: 6, embed: {dim: 50, epochs: 5}}
  snli_one: {dataset: snli, kgs: [conceptnet], method: heuristic, k: 1}
  concepts: &graphs {dataset: scitail, kgs: [conceptnet], method: subgraph, embed: {model: ppmi, dim: 50}}
  two_hop: {<<: *graphs, hops: two_hop}
  one_hop: {<<: *graphs, hops: one_hop}
  wordnet: {<<: *graphs, kgs: [wordnet]}
runs:
  scitail_biecam: {retrieval: scitail_rules, model: biecam, <<: &original {architecture: original, <<: &glove {word_vectors: data/vectors/glove.6B.50d-subset.txt.gz}}}
  scitail_cam: {<<: *original, retrieval: scitail_rules, model: cam, epochs: 3}
  scitail_bidcam: {<<: *original, retrieval: scitail_rules, model: bidcam, epochs: 3}
  scitail_exbert: {retrieval: scitail_hybrid, model: exbert, architecture: original, k: 3, epochs: 2, lr: 0.0001}
  scitail_exbert_base:
    {retrieval: scitail_one, model: exbert, architecture: original, encoder: google-bert/bert-base-uncased, epochs: 1, train_share: 0.225,
     batch_size: 16, lr: 0.00003, max_pair_tokens: 48, max_fact_tokens: 15}
  snli_biecam: {model: biecam, epochs: 4, <<: &snli {<<: *original, retrieval: snli_rules, dropout: [mlp], dropout_rate: 0.1}}
  snli_bidcam: {<<: *snli, model: bidcam, epochs: 1, train_share: 0.5}
  snli_exbert: {retrieval: snli_one, model: exbert, architecture: original, epochs: 1, batch_size: 64, lr: 0.00015, dropout: [mlp]}
  snli_revised_cam: {model: cam, <<: &revised {<<: *glove, retrieval: snli_joins, epochs: 4, batch_size: 64}}
  snli_revised_bidcam: {<<: *revised, model: bidcam}
  snli_revised_biecam: {<<: *revised, model: biecam}
  snli_cam: {<<: *revised, model: cam, architecture: original}
  graph_concepts: {retrieval: concepts, model: gdecomp, <<: &small {hidden: 50, epochs: 3, lr: 0.003}}
  graph_two_hop: {<<: *small, retrieval: two_hop, model: gdecomp}
  graph_one_hop: {<<: *small, retrieval: one_hop, model: gdecomp, epochs: 1}
  text: {model: match_lstm, <<: &text {<<: [*glove, *small], retrieval: concepts}}
  text_wordnet: {<<: *text, model: match_lstm, wordnet: wordnet}
  joint: {<<: *text, model: conseqnet}
  joint_wordnet: {<<: *text, model: conseqnet, retrieval: wordnet}
