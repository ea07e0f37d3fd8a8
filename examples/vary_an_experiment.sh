#!/bin/sh
# Reproduce an experiment, then vary it with `dvc exp`. It makes the workspace `fleet` in the current folder.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)

# A workspace is a git repository with a DVC pipeline. Each `add` checks its files and edits params.yaml.
kgnli init fleet --preset empty
cd fleet
mkdir data
cp "$examples/ships.csv" "$examples/questions.jsonl" data
kgnli kg add ships data/ships.csv
kgnli data add questions --dev data/questions.jsonl --no-retrieval
kgnli retrieval add facts --data questions --kg ships --method chains -k 1

# The baseline. Its commit holds the params, the data and the hashes of the results.
dvc repro
git add --all
git commit --quiet --message "Retrieve one fact for each question"

# An experiment sets a param and reruns only the stages that depend on it. The KG is not read again.
dvc exp run --name more-facts -S retrievals.facts.k=5

# `whole_chain` is the share of questions whose facts lead all the way to an answer. Many need more than one fact.
dvc exp show --md --drop '.*' --keep 'Experiment|.*whole_chain|.*facts\.k$'

# The workspace now holds the experiment's results. Look at what one question got, and why.
kgnli show facts dev/4

# Commit them to keep them, or go back with `git restore . && dvc checkout`. `-S` sets any param that params.yaml
# has, and a plus adds one that it lacks, as in `-S +retrievals.facts.abstain=true`.
