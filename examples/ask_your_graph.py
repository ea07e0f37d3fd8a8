"""Ask your own graph: find chains of facts, put them in a prompt, and teach the ranker your wording."""

import json
import tempfile
from pathlib import Path

import kgnli

HERE = Path(__file__).parent

# A table of head, relation and tail needs no options. `chains` follows the graph from what a question names.
retriever = kgnli.Retriever(HERE / "ships.csv", method="chains", k=4)

# No single fact answers this question, so the best result is a chain of two.
question = "Where was the captain of Grey Heron born?"
chain = retriever.query(question).chains[0]
print(question)
for fact in chain.facts:
    print(f"  {fact.sentence}: {fact.reason}")
print(f"  Answer: {chain.end}")

# `context` is the text for a prompt. Each fact has an id that the model can cite, and no chain is cut in two.
print("\nFor a prompt:")
print(retriever.context(question, max_tokens=80))

# Your users have their own words: here, a ship's "flag" is the country of its home port. `fit` learns such wordings
# from questions and their answers. We keep back the last quarter, which asks about other ships, to score it on.
lines = (HERE / "questions.jsonl").read_text(encoding="utf-8").splitlines()
questions = [json.loads(line) for line in lines]
train, test = questions[:72], questions[72:]

with tempfile.TemporaryDirectory() as folder:
    ranker = Path(folder, "ranker")
    retriever.fit(train, ranker)
    fitted = kgnli.Retriever(HERE / "ships.csv", method="chains", k=4, ranker=str(ranker))
    print("\nThe first chain ends in the answer for this share of the test questions:")
    print(f"  before fitting: {retriever.evaluate(test)['first_chain']:.0%}")
    print(f"  after fitting: {fitted.evaluate(test)['first_chain']:.0%}")
