"""Find out whether a graph helps your model. Nothing is trained."""

from pathlib import Path

import kgnli

HERE = Path(__file__).parent

# Any Hugging Face model will do. So will a function `model(question, choices, facts)` that returns its answer as text,
# or the name of a served model with `endpoint=URL`.
MODEL = "google/flan-t5-small"

retriever = kgnli.Retriever(HERE / "ships.csv", method="chains", k=3)

# Each question is asked three times: with its facts, with none, and with another question's facts. The last shows
# whether any text about ships would have done as well.
result = kgnli.trial(HERE / "questions.jsonl", retriever, MODEL, limit=24)

for condition, accuracy in result.accuracy.items():
    print(f"{condition}: {accuracy:.0%}")

# The gain is over the better of the two controls. Its interval says how far so few questions can be trusted.
gain, low, high = (100 * share for share in (result.gain, *result.interval))
print(f"Gain: {gain:+.0f} points (95% interval {low:+.0f} to {high:+.0f})")
print(f"Verdict: {result.verdict}")

# The frame has a row for each question and condition. Read the misses: did the facts lack the answer, or did the model
# overlook it?
frame = result.frame
for row in frame[(frame["condition"] == "retrieved") & (frame["outcome"] == "wrong")].head(2).itertuples():
    print(f"\n{row.prompt}\nThe model said {row.reply!r}, and the answer is {row.answers[0]!r}.")
