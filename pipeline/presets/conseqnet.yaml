# The experiments of Wang et al. (2019) on SciTail: models, KGs, kinds of graph and concept vectors compared.
# Downloads: 498 MB for ConceptNet, 2.2 GB for GloVe, and four files of unrecorded size, of which DBpedia is the largest.
# Projected for 2 cores: several days, most of them for DBpedia, TransH and the one-hop graphs; about 24 GB of memory
# and 40 GB of disk. Use a GPU, or run one stage, as in `dvc repro train@conseqnet`. `published` and `published_dev`
# are the paper's accuracies. The PPMI vectors need the extra `hdf5`.
downloads:
  conceptnet:
    url: https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz
    sha256: accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e
  wordnet:
    url: https://wordnetcode.princeton.edu/3.0/WordNet-3.0.tar.gz
    sha256: 640db279c949a88f61f851dd54ebbb22d003f8b90b85267042ef85a3781d3a52
  dbpedia:
    url: https://downloads.dbpedia.org/repo/dbpedia/mappings/mappingbased-objects/2022.12.01/mappingbased-objects_lang=en.ttl.bz2
  ppmi:
    url: https://conceptnet.s3.amazonaws.com/precomputed-data/2016/numberbatch/16.09/conceptnet-55-ppmi.h5
  scitail:
    url: http://data.allenai.org.s3.amazonaws.com/downloads/SciTailV1.1.zip
    sha256: 3fccd37350a94ca280b75998568df85fc2fc62843a3198d644fcbf858e6943d5
  glove:
    url: https://nlp.stanford.edu/data/glove.840B.300d.zip
    sha256: c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f
kgs:
  conceptnet: {source: downloads/conceptnet, sentences: thesis}
  wordnet: {source: downloads/wordnet, member: dict, sentences: thesis}
  dbpedia: {source: downloads/dbpedia, sentences: thesis}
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
  concepts: &graphs {dataset: scitail, kgs: [conceptnet], method: subgraph, embed: {model: pretrained, source: downloads/ppmi}}
  one_hop: {<<: *graphs, hops: one_hop}
  two_hop: {<<: *graphs, hops: two_hop}
  transh: {<<: *graphs, embed: {model: transh}}
  complex: {<<: *graphs, embed: {model: complex}}
  wordnet: {<<: *graphs, kgs: [wordnet], embed: {model: transh}}
  dbpedia: {<<: *graphs, kgs: [dbpedia], embed: {model: transh}}
runs:
  # Table 1. The paper gives no sizes or epochs, so those are ours.
  match_lstm: {retrieval: concepts, model: match_lstm, published: 84.2, <<: &text {word_vectors: downloads/glove, hidden: 150, epochs: 20}}
  match_lstm_wordnet: {<<: *text, retrieval: concepts, model: match_lstm, wordnet: wordnet, published: 84.3}
  decomposable: {<<: *text, retrieval: concepts, model: decomposable, architecture: original, published: 72.3, published_dev: 75.4}
  conseqnet: {<<: *text, retrieval: concepts, model: conseqnet, published: 85.2, published_dev: 89.6}
  # Controls, which the paper lacks.
  conseqnet_none: {<<: *text, retrieval: concepts, model: conseqnet, knowledge: none}
  conseqnet_shuffled: {<<: *text, retrieval: concepts, model: conseqnet, knowledge: shuffled}
  # Table 3: KGs. For the first of these runs, Table 4 reports 87.2.
  joint_concepts: {retrieval: concepts, published_dev: 88.6, <<: &joint {<<: *text, model: conseqnet, graph_model: gdecomp}}
  joint_wordnet: {<<: *joint, retrieval: wordnet, published_dev: 87.6}
  joint_dbpedia: {<<: *joint, retrieval: dbpedia, published_dev: 87.3}
  # Table 4: kinds of graph.
  joint_one_hop: {<<: *joint, retrieval: one_hop, published_dev: 87.3}
  joint_two_hop: {<<: *joint, retrieval: two_hop, published_dev: 87.3}
  graph_concepts: {retrieval: concepts, model: gdecomp, hidden: 150, epochs: 20, published_dev: 72.3}
  graph_one_hop: {retrieval: one_hop, model: gdecomp, hidden: 150, epochs: 20, published_dev: 68.2}
  graph_two_hop: {retrieval: two_hop, model: gdecomp, hidden: 150, epochs: 20, published_dev: 71.7}
  # Table 5: concept vectors.
  conseqnet_transh: {<<: *text, retrieval: transh, model: conseqnet, published_dev: 87.3}
  conseqnet_complex: {<<: *text, retrieval: complex, model: conseqnet, published_dev: 88.3}
  joint_transh: {<<: *joint, retrieval: transh, published_dev: 87.6}
  joint_complex: {<<: *joint, retrieval: complex, published_dev: 88.4}
