# The bundled sample: two small KGs and 360 model-labelled pairs, for trying things out.
# It downloads only the encoder (about 90 MB) and takes a few minutes on 2 cores.
downloads: {}
kgs:
  everyday: {source: pipeline/presets/sample/everyday.csv, licence: MIT}
  science: {source: pipeline/presets/sample/science.tsv, licence: MIT}
datasets:
  sample: {train: pipeline/presets/sample/train.jsonl, dev: pipeline/presets/sample/dev.jsonl, test: pipeline/presets/sample/test.jsonl}
retrievals:
  sample: {dataset: sample, kgs: [everyday, science], method: hybrid, k: 10}
  sample_rules: {dataset: sample, kgs: [everyday, science], method: heuristic, k: 7, lemmas: true, embed: true}
runs:
  bicam: {retrieval: sample_rules, model: biecam, epochs: 10, batch_size: 16}
  exbert: {retrieval: sample, model: exbert, epochs: 5, batch_size: 16, lr: 0.0001}
