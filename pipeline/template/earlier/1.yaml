# The kgnli pipeline, format 1. Edit params.yaml, not this file.
# `kgnli stage` learns its stage from $DVC_STAGE, so no param reaches a shell.
# `check` links .kgnli/code to the installed packages, so a stage reruns when its code changes.
stages:
  check:
    cmd: &run PATH="$PATH:.kgnli/bin" kgnli stage
    params: [{params.yaml: }]
    # .kgnli/installed dangles when its environment is deleted, which reruns this stage and mends the links.
    outs: [{out/check: {cache: false}}, {.kgnli/installed: {cache: false}}]
  download:
    foreach: ${downloads}
    do:
      cmd: *run
      deps: [out/check, .kgnli/code/pipeline/downloads.py, .kgnli/code/pipeline/stages/download.py]
      params: ["downloads.${key}"]
      outs: [{"downloads/${key}": {cache: false, persist: true}}]
  ingest:
    foreach: ${kgs}
    do:
      cmd: *run
      deps:
        - out/check
        - ${item.source}
        - .kgnli/code/pipeline/stages/ingest.py
        - .kgnli/code/kg
        - .kgnli/code/kgio
      params: ["kgs.${key}"]
      outs: ["out/kg/${key}"]
      metrics: ["metrics/ingest/${key}.json"]
  prepare:
    foreach: ${datasets}
    do:
      cmd: *run
      deps:
        - out/check
        - ${item.train}
        - ${item.dev}
        - ${item.test}
        - .kgnli/code/pipeline/stages/prepare.py
        - .kgnli/code/nli/pairs.py
        - .kgnli/code/retrieval/schema.py
        - .kgnli/code/retrieval/evaluation/gold.py
        - .kgnli/code/kg
        - .kgnli/code/kgio
      params: ["datasets.${key}"]
      outs: ["out/data/${key}"]
  # DVC cannot take a list of dependencies from params. So `plan` writes a small file for each later stage, with
  # that stage's params and the hashes of its inputs, and the stage depends on its file.
  plan:
    cmd: *run
    deps:
      - out/check
      - downloads
      - .kgnli/inputs
      - out/kg
      - out/data
      - .kgnli/code/pipeline
      - .kgnli/code/nli
      - .kgnli/code/retrieval
      - .kgnli/code/embeddings
      - .kgnli/code/kg
      - .kgnli/code/kgio
    params: [{params.yaml: }]
    outs: [{out/plan: {cache: false}}]
  index:
    foreach: ${retrievals}
    do:
      cmd: *run
      deps:
        - out/plan/index/${key}.json
        - .kgnli/code/pipeline/stages/index.py
        - .kgnli/code/pipeline/stages/inputs.py
        - .kgnli/code/retrieval
        - .kgnli/code/embeddings/hardware.py
        - .kgnli/code/embeddings/text
        - .kgnli/code/kg
        - .kgnli/code/kgio
      outs: ["out/index/${key}"]
  retrieve:
    foreach: ${retrievals}
    do:
      cmd: *run
      deps:
        - out/plan/retrieve/${key}.json
        - out/index/${key}
        - .kgnli/code/pipeline/stages/retrieve.py
        - .kgnli/code/pipeline/stages/inputs.py
        - .kgnli/code/retrieval
        - .kgnli/code/embeddings/hardware.py
        - .kgnli/code/embeddings/text
        - .kgnli/code/kg
        - .kgnli/code/kgio
      outs: ["out/retrieve/${key}"]
      metrics: ["metrics/retrieve/${key}.json"]
  embed:
    foreach: ${retrievals}
    do:
      cmd: *run
      deps:
        - out/plan/embed/${key}.json
        - out/retrieve/${key}
        - .kgnli/code/pipeline/stages/embed.py
        - .kgnli/code/pipeline/stages/inputs.py
        - .kgnli/code/retrieval
        - .kgnli/code/embeddings
        - .kgnli/code/kg
        - .kgnli/code/kgio
      outs: ["out/embed/${key}"]
      metrics: ["metrics/embed/${key}.json"]
  train:
    foreach: ${runs}
    do:
      cmd: *run
      deps:
        - out/plan/train/${key}.json
        - out/retrieve/${item.retrieval}
        - out/embed/${item.retrieval}/done
        - .kgnli/code/pipeline/stages/train.py
        - .kgnli/code/nli/models
        - .kgnli/code/nli/dropout.py
        - .kgnli/code/nli/examples.py
        - .kgnli/code/nli/links.py
        - .kgnli/code/nli/options.py
        - .kgnli/code/nli/run.py
        - .kgnli/code/nli/scoring.py
        - .kgnli/code/nli/splits.py
        - .kgnli/code/nli/training.py
        - .kgnli/code/retrieval
        - .kgnli/code/embeddings
        - .kgnli/code/kg
        - .kgnli/code/kgio
      outs: ["out/train/${key}"]
      metrics: ["metrics/train/${key}/metrics.json"]
      plots: [{"metrics/train/${key}/plots/metrics": {x: step}}]
  report:
    cmd: *run
    deps:
      - out/plan/report/runs.json
      - out/train
      - .kgnli/code/pipeline/stages/report.py
      - .kgnli/code/nli/report
      - .kgnli/code/kg/text.py
      - .kgnli/code/kgio
    outs: [out/report.html]
