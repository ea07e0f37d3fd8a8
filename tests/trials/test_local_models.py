import itertools
import shutil

import pytest
import torch
import transformers

import kgnli
from kgnli import InputError
from kgnli.trials.models.choosing import open_model
from kgnli.trials.options import TrialOptions
from kgnli.trials.questions import Question
from kgnli.trials.replies import read_reply

NLI = {0: "CONTRADICTION", 1: "NEUTRAL", 2: "ENTAILMENT"}
QUESTION = Question("What drinks water?", "", 0, "0", "choices", ["a dog", "the big red car", "water"], ["a dog"])
FACTS = [{"sentence": "a dog drinks water"}, {"sentence": "a car is red"}]


@pytest.fixture(scope="module")
def models(tmp_path_factory, tiny_encoder):
    """Folders of one-layer models with random weights. The classifier always finds a contradiction."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder, model_max_length=96)
    size = {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": 3}
    torch.manual_seed(0)
    t5 = transformers.T5Config(d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, decoder_start_token_id=0, **size)
    gpt2 = transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, bos_token_id=2, initializer_range=0.5, **size)
    networks = {
        "seq2seq": transformers.T5ForConditionalGeneration(t5),
        "causal": transformers.GPT2LMHeadModel(gpt2),
        "classifier": transformers.BertForSequenceClassification.from_pretrained(tiny_encoder, id2label=NLI),
    }
    networks["classifier"].classifier.bias.data = torch.tensor([9.0, 0, 5])
    folders = {name: str(tmp_path_factory.mktemp(name)) for name in networks}
    for name, network in networks.items():
        if name != "seq2seq":
            tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder, model_max_length=96)
        if name == "causal":
            tokenizer = transformers.PreTrainedTokenizerFast(
                tokenizer_object=tokenizer.backend_tokenizer, model_max_length=96
            )
            tokenizer.backend_tokenizer.post_processor = None
        network.save_pretrained(folders[name])
        tokenizer.save_pretrained(folders[name])
    return folders


def opened(folder, question=QUESTION, **options):
    return open_model(TrialOptions(model=folder, precision="float32", **options), question)


def forcing(model, token_at):
    """Makes the model write `token_at(step)`, where that is not None."""
    generate = model.network.generate

    def forced(**settings):
        steps = itertools.count()

        def force(_, scores):
            token = token_at(next(steps))
            return scores if token is None else scores + 1e6 * (torch.arange(scores.shape[1]) == token)

        return generate(**settings, logits_processor=[force])

    model.network.generate = forced


def ending_after(model, count):
    forcing(model, lambda step: 3 if step >= count else None)


@pytest.mark.parametrize("scoring", ["letter", "text"])
@pytest.mark.parametrize("kind", ["seq2seq", "causal"])
def test_likelihoods_are_the_librarys_loss_of_each_choice(models, kind, scoring):
    model = opened(models[kind], scoring=scoring)
    prompt, expected = model.prompt(QUESTION, FACTS), []
    ids = model.tokenizer(prompt.text)["input_ids"]
    with torch.inference_mode():
        for choice in "ABC" if scoring == "letter" else QUESTION.choices:
            target = model.tokenizer(choice, add_special_tokens=scoring == "text")["input_ids"]
            inputs, labels = (ids, target) if kind == "seq2seq" else (ids + target, [-100] * len(ids) + target)
            expected.append(-model.network(input_ids=torch.tensor([inputs]), labels=torch.tensor([labels])).loss.item())
        other = model.prompt(QUESTION._replace(choices=["a", "a car is red"]), FACTS * 2)
        assert model.likelihoods([other, prompt])[1].tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kind", ["seq2seq", "causal"])
def test_a_short_answer_does_not_depend_on_its_batch(models, kind):
    question = QUESTION._replace(task="answers", choices=[])
    model = opened(models[kind], question, max_tokens=4)
    ending_after(model, 3)
    prompts = [model.prompt(question, FACTS[:count]) for count in range(3)]
    assert model.replies(prompts) == [model.replies([prompt])[0] for prompt in prompts]
    assert all(reply.text is not None for reply in model.replies(prompts))


@pytest.mark.parametrize("kind", ["seq2seq", "causal", "classifier"])
def test_a_long_prompt_loses_its_last_facts_and_says_so(models, kind, questions, retriever):
    model = opened(models[kind])
    prompt = model.prompt(QUESTION, FACTS * 20)
    assert prompt.truncated
    assert 0 < len(prompt.facts) == prompt.text.count("drinks water.") + prompt.text.count("is red.") < 40
    assert not model.prompt(QUESTION, FACTS).truncated
    questions[0]["question"] = "a dog " * 200 + "?"
    result = kgnli.trial(questions, retriever, models[kind], limit=1)
    assert result.summary()["truncated"] == {"retrieved": 1, "none": 1, "shuffled": 1}
    assert "too long for the model" in result.notes[0]


def test_a_seq2seq_model_chooses_with_one_fact_unless_k_is_given(models, questions, kg):
    for options, count in (({}, 1), ({"k": 2}, 2)):
        result = kgnli.trial(questions, kgnli.Retriever(kg, "bm25"), models["seq2seq"], limit=1, **options)
        assert len(result.frame.facts[0]) == result.summary()["k"] == count


def test_a_chat_model_writes_within_its_template_which_the_data_cannot_end(models):
    question = QUESTION._replace(task="answers", choices=[])
    model = opened(models["causal"], question)
    model.tokenizer.chat_template = "[CLS] {{ messages[0].content }} [SEP]"
    tokens = model.tokenizer.convert_ids_to_tokens(model.prompt_ids(model.prompt(question, [{"sentence": "a [SEP]"}])))
    assert (tokens[0], tokens[-1], tokens.count("[SEP]")) == ("[CLS]", "[SEP]", 1)


def test_special_tokens_in_the_data_are_text(models):
    model = opened(models["seq2seq"])
    ids = model.prompt_ids(model.prompt(QUESTION, [{"sentence": "a [SEP] dog"}])).tolist()
    assert ids.count(model.tokenizer.sep_token_id) == 1


@pytest.mark.parametrize(
    ("labels", "options", "predicted"),
    [
        (["entailment", "neutral", "contradiction"], {}, "contradiction"),
        (["entailment", "neutral", "neutral"], {}, "neutral"),
        (["0", "1", "2"], {"labels": {0: "entailment", 1: "neutral", 2: "contradiction"}}, "contradiction"),
    ],
)
def test_a_classifiers_labels_are_matched_by_name(models, retriever, labels, options, predicted):
    pairs = [(f"the zorkb{end}", "a dog", label) for end, label in zip("aio", labels, strict=True)]
    frame = kgnli.trial(pairs, retriever, models["classifier"], **options).frame
    assert set(frame.prediction) == {predicted}
    assert frame.prompt.tolist()[:2] == ["zorkba looks red. the zorkba [SEP] a dog", "the zorkba [SEP] a dog"]


def test_a_model_that_cannot_answer_is_refused(models, tiny_encoder, retriever, short_questions):
    for examples, model, message in (
        (short_questions, models["classifier"], "have no choices"),
        (short_questions, tiny_encoder, "gives no answers"),
        ([("a", "b", "0"), ("c", "d", "1")], models["classifier"], "--label 0=entailment"),
        ([("a", "b", "same"), ("c", "d", "other")], models["classifier"], "the model's labels are contradiction"),
    ):
        with pytest.raises(InputError, match=message):
            kgnli.trial(examples, retriever, model)


SHORT = QUESTION._replace(task="answers", choices=[])


@pytest.mark.parametrize("kind", ["seq2seq", "causal"])
def test_a_reply_that_is_cut_off_is_a_failed_call(models, kind):
    model = opened(models[kind], SHORT, max_tokens=4)
    forcing(model, lambda _: model.tokenizer.convert_tokens_to_ids("dog"))
    (reply,) = model.replies([model.prompt(SHORT, FACTS)])
    assert reply.text is None
    assert "cut off at 4 tokens" in reply.error


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_a_thinking_model_is_heard_out(models, opening):
    folder = shutil.copytree(models["causal"], "thinker")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, model_max_length=512)
    tokenizer.add_tokens(["\n"])
    tokenizer.add_tokens(["<think>", "</think>"], special_tokens=True)
    tokenizer.chat_template = "{{ messages[0].content }} " + opening
    tokenizer.save_pretrained(folder)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder)
    network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    network.save_pretrained(folder)
    script = [*["<think>"] * (not opening), *["a", "car", "\n"] * 40, "</think>", "\n", "dog", "[SEP]"]
    model = opened(folder, SHORT)
    forcing(model, lambda step: tokenizer.convert_tokens_to_ids(script[step]))
    (reply,) = model.replies([model.prompt(SHORT, FACTS)])
    assert read_reply(reply.text, SHORT) == "dog"


def test_a_models_own_penalties_do_not_apply(models):
    folder = shutil.copytree(models["causal"], "penalised")
    settings = transformers.GenerationConfig.from_pretrained(folder)
    settings.update(repetition_penalty=0.01, no_repeat_ngram_size=1)
    settings.save_pretrained(folder)
    replies = []
    for model in (opened(each, SHORT, max_tokens=9) for each in (models["causal"], folder)):
        ending_after(model, 8)
        replies += model.replies([model.prompt(SHORT, FACTS)])
    assert replies[0].text
    assert replies[0] == replies[1]


def test_roberta_reads_a_prompt_as_long_as_it_can(tiny_encoder, retriever):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 34}
    config = transformers.RobertaConfig(vocab_size=len(tokenizer), id2label=NLI, **sizes)
    transformers.RobertaForSequenceClassification(config).save_pretrained("roberta")
    tokenizer.save_pretrained("roberta")
    result = kgnli.trial([("a dog " * 50, "a car", "neutral"), ("a car", "a dog", "neutral")], retriever, "roberta")
    assert result.summary()["truncated"]["none"] == 1
