# Accuracy against training size. `python -m benchmarks.curves FOLDER` makes its workspace. There is no dev split, so
# each run keeps its last epoch.
downloads: {}
kgs:
  conceptnet: {source: data/conceptnet/assertions-en-subset.csv.gz}
  wordnet: {source: /usr/share/wordnet}
datasets:
  snli: {train: snli-train.csv, dev: .kgnli/none, test: snli-test.csv}
  scitail: {train: scitail-train.csv, dev: .kgnli/none, test: scitail-test.csv}
  breaking-nli: {train: .kgnli/none, dev: .kgnli/none, test: breaking-nli.csv}
retrievals:
  snli_joins: &joins {dataset: snli, kgs: [wordnet, conceptnet], method: paths, lemmas: true, k: 6, embed: {dim: 50, epochs: 5}}
  scitail_joins: {<<: *joins, dataset: scitail}
  snli_graphs: &graphs {dataset: snli, kgs: [wordnet, conceptnet], method: subgraph, embed: {model: ppmi, dim: 50}}
  scitail_graphs: {<<: *graphs, dataset: scitail}
runs: {}
studies:
  curves:
    - &biecam
      retrieval: snli_joins
      model: biecam
      tests: [breaking-nli]
      train_share: &sizes [0.0625, 0.25, 1]
      word_vectors: &glove data/vectors/glove.6B.50d-subset.txt.gz
    - &exbert
      retrieval: snli_joins
      model: exbert
      tests: [breaking-nli]
      train_share: [0.0625, 0.25]
      k: 3
      epochs: 3
      lr: 0.0002
      baseline: false
    - &one_epoch {<<: *exbert, train_share: 1, k: 6, epochs: 1, lr: 0.0001}
    - &conseqnet
      {retrieval: snli_graphs, model: conseqnet, tests: [breaking-nli], train_share: [0.0625, 0.25], word_vectors: *glove,
       hidden: 50, epochs: 4, lr: 0.003}
    - {<<: *biecam, retrieval: scitail_joins, tests: [], epochs: 4}
    - {<<: *conseqnet, retrieval: scitail_graphs, tests: []}
    - {<<: *exbert, retrieval: scitail_joins, tests: [], train_share: [0.0625, 0.125]}
  # The cells that gained above, again on other seeds.
  confirmed:
    - {<<: *biecam, train_share: 0.25, seed: [3, 4, 5], baseline: false}
    - {<<: *exbert, train_share: 0.25, seed: [3, 4, 5, 6, 7]}
    - {<<: *one_epoch, seed: [3, 4, 5, 6, 7]}
