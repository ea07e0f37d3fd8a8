"""What every registered model promises, and what is particular to some."""

import numpy as np
import pytest
import torch
from torch import nn

from kgnli.io.checksums import write_checksums
from kgnli.io.errors import InputError
from kgnli.nli.dropout import PRESETS
from kgnli.nli.examples import Example, FactView
from kgnli.nli.models.base import Model
from kgnli.nli.models.layers import BiLSTM
from kgnli.nli.models.registry import MODELS, run_options
from kgnli.nli.options import TrainingOptions
from kgnli.nli.saved import load_model, save_model
from tests.nli.made_up import small

FUSIONS = [("concat", 0), ("concat", 1), ("concat", 2), ("sum", 1), ("sum", 2), ("product", 1), ("product", 2)]
TRAINED = [name for name, entry in MODELS.items() if issubclass(entry.options, TrainingOptions)]
VARIANTS = {name: {"model": name} for name in TRAINED} | {
    **{
        f"{kind}{n}": {"model": "bidcam", "fusion": kind, "fusion_layers": n}
        for kind, n in [*FUSIONS, ("difference_product", 1)]
    },
    "lstm": {"model": "bidcam", "fact_encoder": "lstm"},
    "lstm_cell": {"model": "match_lstm", "cell": "lstm"},
    "wordnet": {"model": "match_lstm", "wordnet": "wn", "wordnet_in_matching": True},
    **{
        f"{text}+{graph}": {"model": "conseqnet", "text_model": text, "graph_model": graph}
        for text, graph in [("match_lstm", "gdecomp"), ("decomposable", "gmatch_lstm"), ("decomposable", "gdecomp")]
    },
}


@pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
class TestEveryModel:
    def test_it_overfits_a_few_pairs(self, fit, variant):
        model, examples = fit(**variant, epochs=60, lr=0.01, dropout=[])
        assert [model.labels[at] for at in model.probabilities(examples).argmax(axis=1)] == [
            each.label for each in examples
        ]

    def test_padding_and_neighbours_change_nothing_and_no_facts_are_needed(self, fit, variant):
        model, examples = fit(**variant)
        facts = [
            FactView("new", "Unseen", f"word{n}", "a long new fact " * (1 + n % 3) + str(n), "both") for n in range(70)
        ]
        examples += [
            Example("long " * 60, "words " * 30, None, facts, [[fact.tail for fact in facts] * n for n in (9, 3)]),
            Example("a dog", "a cat", None),
            Example("", "", None),
        ]
        alone = np.concatenate([model.probabilities([each]) for each in examples])
        assert np.isfinite(alone).all()
        np.testing.assert_allclose(model.probabilities(examples), alone, atol=1e-5)

    def test_saving_and_loading_give_the_same_output(self, fit, variant, tmp_path):
        model, examples = fit(**variant)
        save_model(model, tmp_path)
        write_checksums(tmp_path)
        loaded = load_model(tmp_path)
        loaded.attach(model.word_pairs)
        np.testing.assert_array_equal(loaded.probabilities(examples), model.probabilities(examples))

    def test_the_seed_decides_the_result(self, fit, variant):
        first, again, other = (Model.probabilities(*fit(**variant, seed=seed)) for seed in (1, 1, 2))
        np.testing.assert_array_equal(first, again)
        assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    "model", ["biecam", "exbert", "lstm", "lstm_cell", "match_lstm+gdecomp", "aligned_esim", "aligned_bert"]
)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_mixed_precision_stays_near_float32(fit, model, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    trained = fit(**VARIANTS[model], precision="bfloat16", device=device)
    np.testing.assert_allclose(Model.probabilities(*trained, "bfloat16"), Model.probabilities(*trained), atol=0.03)


@pytest.mark.parametrize("model", TRAINED)
def test_every_dropout_site_of_a_model_has_an_effect(fit, model):
    for site in run_options(model=model).dropout_sites:
        trained, examples = fit(model, epochs=1, dropout={site: 0.5})
        batch = trained.inputs(examples)
        assert not torch.equal(trained.train()(batch), trained.eval()(batch)), site


def test_the_thesiss_dropout_tables_and_guidelines(tiny_encoder):
    assert len(PRESETS) == 13 + 8
    assert small("cam", tiny_encoder, dropout="table_5_1_model_5", dropout_rate=0.4).rates(10) == {
        "recurrent": 0.4,
        "intra_attention": 0.4,
    }
    for preset in PRESETS:
        small("cam" if "5_1" in preset else "biecam", tiny_encoder, dropout=preset)
    low_layers = [
        set(small("esim", tiny_encoder).rates(pairs)) - {"projection", "matching", "mlp"} for pairs in (23_596, 549_367)
    ]
    assert low_layers == [{"recurrent"}, {"embedding"}]


def test_the_bilstm_equals_torchs_on_packed_sequences():
    ours, theirs = BiLSTM(4, 3), nn.LSTM(4, 3, batch_first=True, bidirectional=True)
    theirs.load_state_dict(
        ours.ahead.state_dict() | {f"{name}_reverse": each for name, each in ours.back.state_dict().items()}
    )
    states, lengths = torch.randn(2, 5, 4), torch.tensor([5, 2])
    mask = torch.arange(5) < lengths[:, None]
    expected, _ = nn.utils.rnn.pad_packed_sequence(
        theirs(nn.utils.rnn.pack_padded_sequence(states, lengths, True))[0], True
    )
    torch.testing.assert_close(ours(states, mask)[mask], expected[mask])


def test_bicams_fact_encoder_is_the_thesiss_convolution(fit):
    model, _ = fit("biecam", architecture="original")
    triples, linear = torch.randint(50, (2, 4, 3)), model.fact_encoder[1]
    filters = linear.weight.unflatten(1, (3, -1)).mT
    convolved = nn.functional.conv1d(model.concepts(triples.flatten(1)).mT, filters, linear.bias, stride=3)
    pooled = model.eval().fact_vector(triples, torch.tensor([[True] * 4, [False] * 4]), torch.zeros(2, 4))
    torch.testing.assert_close(pooled[0], convolved[0].relu().amax(dim=1))
    assert not model.fusion(torch.randn(2, model.text.side_size), pooled)[1].any()


def test_bicam_refuses_plain_sentences(fit):
    with pytest.raises(InputError, match=r"needs triples.*exbert"):
        fit("biecam")[0].collate([Example("p", "h", None, [FactView(None, None, None, "Dogs bark.", "both")])])


def test_exberts_gate_is_shut_without_facts(fit):
    model, examples = fit("exbert")
    shown = model.eval().attention(examples[0])
    np.testing.assert_allclose(np.sum(shown["weights"], axis=0), 1, atol=0.01)
    assert min(shown["gate"]) > 0
    assert max(model.attention(examples[0]._replace(facts=()))["gate"]) == 0


def encoder_of(family, like, folder):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(like, model_input_names=["input_ids", "attention_mask"])
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "pad_token_id": 0}
    config = getattr(transformers, f"{family}Config")(vocab_size=len(tokenizer), **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("family", ["Roberta", "DistilBert"])
def test_exbert_takes_other_encoders(fit, tiny_encoder, tmp_path, family):
    model, examples = fit("exbert", encoder=encoder_of(family, tiny_encoder, tmp_path))
    np.testing.assert_allclose(model.probabilities(examples)[:1], model.probabilities(examples[:1]), atol=1e-5)


@pytest.mark.parametrize("family", ["Bert", "Roberta", "XLMRoberta", "DistilBert"])
def test_the_first_state_is_that_of_a_whole_pass(fit, tiny_encoder, tmp_path, family):
    model, examples = fit("aligned_bert", encoder=encoder_of(family, tiny_encoder, tmp_path))
    batch = model.eval().inputs(examples)
    embedded = model.encoder.get_input_embeddings()(batch["ids"])
    first, whole = model.first_state(batch, embedded), model.pair_states(batch, embedded)
    assert whole.shape[:2] == batch["ids"].shape
    torch.testing.assert_close(first, whole[:, 0])
