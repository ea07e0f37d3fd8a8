"""How well each part of a query accounts for a question's words. It reads common English words and cosines alone."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from kgnli.retrieval.answers.features import OF_ELEMENTS, OF_PAIRS, OF_TOKENS, Features
from kgnli.retrieval.answers.roles import Role

WEIGHTS_FILE = Path(__file__).with_name("weights.safetensors")
UNKNOWN = 0

_WORD = 48
_STATE = 64
_PAIR = 64
_OF_A_PART = 0.3  # What any part costs, so that the shorter of two readings wins.
_FARTHEST = 7  # Tokens between a part's word and its anchor.


class Encoded(NamedTuple):
    """Some questions, with their elements in one list."""

    hidden: Tensor  # (elements, tokens, features)
    need: Tensor  # (questions, tokens): what it costs to leave each unexplained.
    none: Tensor  # (questions): the score of giving no answer.
    is_token: Tensor


class Model(nn.Module):
    """A query's score is the sum of its parts' log probabilities, less the need of each token that none explains."""

    def __init__(self, words: Sequence[str], calibration: Sequence[float] = ()) -> None:
        super().__init__()
        self.words = {word: at for at, word in enumerate(words, 1)}
        self.calibration = list(calibration)
        self.embedding = nn.Embedding(len(words) + 1, _WORD)
        self.of_token = nn.Linear(OF_TOKENS, _WORD)
        self.reader = nn.GRU(2 * _WORD, _STATE, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.25)
        state = 2 * _STATE + 2 * _WORD
        self.of_state = nn.Linear(state, _PAIR)
        self.of_pair = nn.Linear(OF_PAIRS, _PAIR, bias=False)
        self.of_element = nn.Linear(OF_ELEMENTS, _PAIR, bias=False)
        self.mixer = nn.Linear(_PAIR, _PAIR)
        self.by_role = nn.Linear(_PAIR, 2 * len(Role))
        self.by_distance = nn.Parameter(torch.zeros(len(Role), 2 * _FARTHEST + 2, 2))
        self.need = nn.Linear(state, 1)
        self.none = nn.Sequential(nn.Linear(2 * _STATE, _STATE), nn.ReLU(), nn.Linear(_STATE, 1))
        nn.init.normal_(self.embedding.weight, std=0.3)
        nn.init.constant_(self.by_role.bias, -2.0)
        nn.init.uniform_(self.of_pair.weight, -0.7, 0.7)

    def encode(self, questions: Sequence[Features], word_dropout: float = 0) -> Encoded:
        lengths = torch.tensor([len(each.words) for each in questions])
        longest = int(lengths.max())
        ids = torch.zeros(len(questions), longest, dtype=torch.long)
        tokens = torch.zeros(len(questions), longest, OF_TOKENS)
        pairs = np.zeros((sum(len(each.elements) for each in questions), longest, OF_PAIRS), np.float32)
        first = 0
        for at, each in enumerate(questions):
            ids[at, : len(each.words)] = torch.tensor([self.words.get(word, UNKNOWN) for word in each.words])
            tokens[at, : len(each.words)] = torch.from_numpy(each.tokens)
            pairs[first : first + len(each.elements), : len(each.words)] = each.pairs
            first += len(each.elements)
        if word_dropout:
            ids[torch.rand(ids.shape) < word_dropout * (2 - 1.7 * tokens[..., 0])] = UNKNOWN
        inputs = torch.cat((self.embedding(ids), self.of_token(tokens)), dim=2)
        packed = nn.utils.rnn.pack_padded_sequence(
            self.dropout(inputs), lengths, batch_first=True, enforce_sorted=False
        )
        read, _ = nn.utils.rnn.pad_packed_sequence(self.reader(packed)[0], batch_first=True)
        states = self.dropout(torch.cat((read, inputs), dim=2))
        is_token = torch.arange(longest) < lengths[:, None]
        owner = torch.arange(len(questions)).repeat_interleave(torch.tensor([len(each.elements) for each in questions]))
        elements = torch.from_numpy(np.concatenate([each.elements for each in questions]))
        hidden = (
            self.of_state(states)[owner] + self.of_pair(torch.from_numpy(pairs)) + self.of_element(elements)[:, None]
        ).relu()
        hidden = hidden + self.mixer(hidden).relu()
        need = 2 * nn.functional.softplus(self.need(states)[..., 0]) * is_token
        need[:, 0] = 0
        none = 3 * self.none(self.dropout(read).masked_fill(~is_token[..., None], -1).amax(dim=1))[:, 0] - 8
        return Encoded(hidden, need, none, is_token)

    def score(
        self, encoded: Encoded, question: Tensor, role: Tensor, element: Tensor, anchor: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each part's log probability, and how far it explains each token. `anchor` has first tokens and stops."""
        weights = self.by_role.weight.view(len(Role), 2, _PAIR)
        if self.training:
            logits = encoded.hidden[element] @ weights[role].mT
        else:  # A search asks for most roles of every element.
            logits = (encoded.hidden @ self.by_role.weight.T).unflatten(2, (len(Role), 2))[element, :, role]
        places = torch.arange(logits.shape[1])
        first, stop = anchor.split(1, dim=1)
        distance = (places - first).clamp(-_FARTHEST, 0) + (places - stop + 1).clamp(0, _FARTHEST)
        bucket = torch.where((stop > 0) & (places > 0), distance + _FARTHEST + 1, 0)
        logits = logits + self.by_role.bias.view(len(Role), 1, 2)[role] + 4 * self.by_distance[role[:, None], bucket]
        calls, explains = logits.masked_fill(~encoded.is_token[question, :, None], -30).unbind(2)
        is_anchor = (places >= first) & (places < stop)
        explained = torch.where(is_anchor, 1, explains.sigmoid()) * (role < Role.NOTHING)[:, None]
        scores = nn.functional.logsigmoid(calls.logsumexp(dim=1)) - _OF_A_PART
        return scores * (role != Role.NONE), explained * (role != Role.NONE)[:, None]

    def save(self, path: Path) -> None:
        metadata = {"words": json.dumps(list(self.words)), "calibration": json.dumps(self.calibration)}
        save_file({name: values.half() for name, values in self.state_dict().items()}, path, metadata)


@cache
def load_model(path: Path = WEIGHTS_FILE) -> Model:
    with safe_open(path, "pt") as file, torch.random.fork_rng(devices=[]):
        model = Model(*(json.loads(file.metadata()[name]) for name in ("words", "calibration")))
        model.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    return model.eval().requires_grad_(False)
