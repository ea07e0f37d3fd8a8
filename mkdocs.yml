# `make docs` gathers the pages in build/manual, and builds the site in build/site.
site_name: kgnli
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
strict: true
theme: {name: readthedocs, highlightjs: false}
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [build/package]
          options: {show_source: false, show_root_heading: false, show_root_toc_entry: false, filters: public}
markdown_extensions: [pymdownx.superfences]
nav:
  - README.md
  - Tutorials: examples/README.md
  - Tasks:
      - docs/your-own-kg.md
      - docs/answers.md
      - docs/retrieval.md
      - docs/embeddings.md
      - docs/trials.md
      - docs/training.md
      - docs/studies.md
      - docs/assistants.md
      - docs/service.md
      - docs/scale.md
  - Reference:
      - docs/commands.md
      - Every option: reference/commands.md
      - docs/api.md
      - Every signature: reference/python.md
      - docs/params.md
      - docs/inputs.md
      - docs/databases.md
      - docs/parquet.md
      - docs/glossary.md
  - Background:
      - docs/results.md
      - docs/benchmarks.md
      - docs/methods.md
      - docs/architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md
