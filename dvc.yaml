# The kgnli pipeline. Edit params.yaml, not these stages; you may add stages of your own.
# `kgnli stage` learns its stage from $DVC_STAGE, so no param reaches a shell.
stages:
  check:
    cmd: &run PATH="$PATH:.kgnli/bin" kgnli stage
    params: [{params.yaml: }]
    # The second output vanishes with kgnli's environment, which reruns this stage and mends the links in .kgnli/.
    outs: [{out/check: {cache: false}}, {.kgnli/environment/ok: {cache: false}}]
  download:
    foreach: ${downloads}
    do:
      cmd: *run
      deps: [out/check]
      params: ["downloads.${key}"]
      outs: [{"downloads/${key}": {cache: false, persist: true}}]
  # DVC does not follow imports. So this stage watches all the code, and each other stage depends on a fingerprint of
  # the part that it runs. The layers are linked, and DVC enters a link only where it is named.
  fingerprint:
    cmd: *run
    deps:
      - out/check
      - downloads
      - .kgnli/inputs
      - .kgnli/plugins
      - .kgnli/package/embeddings
      - .kgnli/package/io
      - .kgnli/package/kg
      - .kgnli/package/nli
      - .kgnli/package/pipeline
      - .kgnli/package/retrieval
      - .kgnli/package/trials
    params: [kgs]
    outs: [{out/fingerprint: {cache: false}}]
  ingest:
    foreach: ${kgs}
    do:
      cmd: *run
      deps: ["out/fingerprint/ingest/${key}.json", "${item.source}"]
      params: ["kgs.${key}"]
      outs: ["out/kg/${key}", "metrics/ingest/${key}.json"]
  prepare:
    foreach: ${datasets}
    do:
      cmd: *run
      deps: [out/fingerprint/prepare.json, "${item.train}", "${item.dev}", "${item.test}"]
      params: ["datasets.${key}"]
      outs: ["out/data/${key}"]
  # DVC cannot take a list of dependencies from params. So `plan` writes a small file for each later stage, with
  # that stage's params, its fingerprint and the hashes of its inputs, and the stage depends on its file.
  plan:
    cmd: *run
    deps: [out/fingerprint/plan.json, downloads, .kgnli/inputs, out/kg, out/data]
    params: [{params.yaml: }]
    outs: [{out/plan: {cache: false}}]
  embed_kg:
    foreach: ${kgs}
    do:
      cmd: *run
      deps: ["out/plan/embed_kg/${key}.json"]
      outs: ["out/embed_kg/${key}"]
      metrics: ["metrics/embed_kg/${key}.json"]
  index:
    foreach: ${retrievals}
    do:
      cmd: *run
      deps: ["out/plan/index/${key}.json"]
      outs: ["out/index/${key}"]
  retrieve:
    foreach: ${retrievals}
    do:
      cmd: *run
      deps: ["out/plan/retrieve/${key}.json", "out/index/${key}"]
      outs: ["out/retrieve/${key}", "metrics/retrieve/${key}.json"]
      metrics: ["metrics/headline/retrieve/${key}.json"]
  embed:
    foreach: ${retrievals}
    do:
      cmd: *run
      deps: ["out/plan/embed/${key}.json", "out/retrieve/${key}"]
      outs: ["out/embed/${key}", "metrics/embed/${key}.json"]
  train:
    foreach: ${runs}
    do:
      cmd: *run
      deps: ["out/plan/train/${key}.json", "out/retrieve/${item.retrieval}", "out/embed/${item.retrieval}/done"]
      outs: ["out/train/${key}", "metrics/train/${key}/metrics.json"]
      metrics: ["metrics/headline/train/${key}.json"]
      plots: [{"metrics/train/${key}/plots/metrics": {x: step}}]
  report:
    cmd: *run
    deps: [out/fingerprint/report.json, out/plan/report/runs.json, out/train]
    outs: [out/report.html]
