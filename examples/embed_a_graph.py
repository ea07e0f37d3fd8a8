"""From a CSV file to similar entities, a predicted fact and a picture of the space. It writes into `firm/`."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import kgnli

folder = Path("firm")
folder.mkdir(exist_ok=True)

# An invented firm. Each team sits in one office and uses a few tools, and the records have gaps.
rng = random.Random(0)
offices = ["Bergen", "Cork", "Porto", "Tartu"]
tools = ["lathe", "kiln", "loom", "press", "forge", "drill", "plane", "sieve", "crane", "pump", "vice", "saw"]
facts = []
for number in range(240):
    team = number % 12
    person = f"Worker {number}"
    facts += [(person, "type", "person"), (person, "member_of", f"Team {team}")]
    facts += [(person, "uses", tools[(team + step) % 12]) for step in (0, 1, 5) if rng.random() < 0.8]
    if number % 10:
        facts.append((person, "based_in", offices[team % 4]))
pd.DataFrame(facts, columns=["head", "relation", "tail"]).to_csv(folder / "firm.csv", index=False)

# As `kgnli embed --kg firm/firm.csv -o firm/embeddings`. Some facts are held out, to tell whether it learns.
embeddings = kgnli.Embeddings.train(folder / "firm.csv", folder / "embeddings", dim=32)
metrics = embeddings.metrics
print(f"MRR {metrics['model']['mrr']:.2f}, against {metrics['baseline']['mrr']:.2f} for the commonest answers")

# Worker 0 is in Team 0, with every twelfth worker.
for each in embeddings.similar("Worker 0", k=3, type="person"):
    print(f"Like Worker 0: {each.name} ({each.cosine:.2f})")

# The file does not say where Worker 0 is based. A prediction is a guess, and comes with the facts that join its ends.
best = embeddings.complete("Worker 0", "based_in")[0]
print(f"Predicted: {best.head} is based in {best.tail} ({best.probability:.2f}), as {'; '.join(best.support)}")

# The workers on the two main axes of their vectors, coloured by team.
people = embeddings.frame.query("type == 'person'")
vectors = np.stack(people["vector"])
centred = vectors - vectors.mean(axis=0)
points = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:2].T
figure = Figure(figsize=(5, 4), layout="constrained")
teams = people["name"].str.removeprefix("Worker ").astype(int) % 12
figure.subplots().scatter(*points.T, c=teams, cmap="Paired", s=14)
figure.suptitle("Workers, coloured by team")
figure.savefig(folder / "space.png")
print(f"Wrote {folder / 'space.png'}")
