"""The thesis's selection and ranking (section 6.1.1): each n-gram of a side picks the fact nearest to it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np
from pydantic import Field

from kgnli.kg.arrays import Ids
from kgnli.kg.text import WHOLE_NAME, words
from kgnli.retrieval.facts import ENDS, SIDES, Pair, Span
from kgnli.retrieval.methods.base import MethodOptions, RetrievalMethod
from kgnli.retrieval.ranking import Hit, Ranking
from kgnli.retrieval.text.reasons import text_at, whole_words
from kgnli.retrieval.text.spans import SharedWords

if TYPE_CHECKING:
    import torch

    from kgnli.embeddings.text.pieces import Pieces

Window = tuple[int, int]


class Win(NamedTuple):
    score: float
    window: Window | None  # Offsets into the text; None for the whole of it.


class ContextualRetriever(RetrievalMethod):
    class Options(MethodOptions):
        windows: list[Annotated[int, Field(ge=1)]] = Field(default=[2, 3, 4])

    options: Options
    needs_encoder = thesis_wording = True

    def why_empty(self, pair: Pair) -> str:
        return "No word of the text stands in the head of a fact, where this method looks for it."

    def facts_to_encode(self, pairs: Sequence[Pair]) -> Ids:
        return self.graphs.with_head_words(self.analyser.vocabulary(text for pair in pairs for text in pair))

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        wins = self.wins([text for pair in pairs for text in pair])
        ranked = [self._merge([wins[text] for text in pair]) for pair in pairs]
        ids = sorted({fact for facts in ranked for fact in facts})
        facts = self.graphs.facts(np.array(ids, np.int64)).select(["head", "tail", "sentence"]).to_pylist()
        rows = dict(zip(ids, facts, strict=True))
        return [
            Ranking(
                [self._hit(pair, shared, fact, [wins[text].get(fact) for text in pair], rows[fact]) for fact in facts]
            )
            for pair, facts in zip(pairs, ranked, strict=True)
            for shared in [SharedWords(self.analyser, pair)]
        ]

    def wins(self, texts: Sequence[str]) -> dict[str, dict[int, Win]]:
        """For each distinct text, the facts that its windows pick, each with its best window."""
        wins: dict[str, dict[int, Win]] = {text: {} for text in sorted(set(texts))}
        matched = [text for text in wins if any(len(self.graphs.with_head_word(w)) for w in self.analyser.words(text))]
        for at, pieces in self.vectors.encoder.pieces(matched):
            if pieces.offsets:
                wins[matched[at]] = self._rank(pieces, self.graphs.with_head_words(self.analyser.words(matched[at])))
        return wins

    def _rank(self, pieces: "Pieces", candidates: Ids) -> dict[int, Win]:
        count = len(pieces.offsets)
        windows, membership = _windows(count, tuple(self.options.windows))
        membership = membership.to(pieces.vectors.device)
        to_unit = membership / (membership @ pieces.vectors).norm(dim=1, keepdim=True).clamp(min=1e-12)
        nearest = self.vectors.index.nearest(pieces.vectors, to_unit, candidates)
        wins: dict[int, Win] = {}
        for (start, stop), fact, score in zip(windows, *nearest, strict=True):
            if fact not in wins or score > wins[fact].score:
                whole = stop - start == count
                wins[fact] = Win(score, None if whole else (pieces.offsets[start][0], pieces.offsets[stop - 1][1]))
        return wins

    def _merge(self, sides: list[dict[int, Win]]) -> list[int]:
        scored = sorted((-win.score, fact) for wins in sides for fact, win in wins.items())
        return list(dict.fromkeys(fact for _, fact in scored))[: self.options.k]

    def _hit(self, pair: Pair, shared: SharedWords, fact: int, wins: list[Win | None], row: dict[str, str]) -> Hit:
        fact_words = words(row["sentence"] if row["head"] is None else f"{row['head']} {row['tail']}")
        fact_words += [WHOLE_NAME + row[end] for end in ENDS if row[end]]
        won = [(side, text, win) for side, text, win in zip(SIDES, pair, wins, strict=True) if win]
        side, _, best = max(won, key=lambda entry: entry[2].score)
        reason = (
            f'nearest to "{text_at(pair, whole_words(pair, Span(side, *best.window)))}" in the {side}'
            if best.window
            else f"nearest to the whole {side}"
        )
        own = [self.analyser.words(text) for text in pair]
        places = {(at, *place) for at in (0, 1) for word in fact_words for place in own[at].get(word, ())}
        spans = shared.spans(places, row["head"], row["tail"])
        return Hit(fact, "both" if len(won) == 2 else side, best.score, reason, spans)


@lru_cache(maxsize=256)
def _windows(count: int, sizes: tuple[int, ...]) -> tuple[list[Window], "torch.Tensor"]:
    """Every run of each size and the whole text, and a 0/1 matrix (windows, pieces) that sums them."""
    import torch

    windows = [(start, start + size) for size in sizes if size < count for start in range(count - size + 1)]
    windows.append((0, count))
    bounds = torch.tensor(windows)
    places = torch.arange(count)
    return windows, ((bounds[:, :1] <= places) & (places < bounds[:, 1:])).float()
