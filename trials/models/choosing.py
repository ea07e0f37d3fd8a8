"""From a trial's options to its model. Each kind's libraries are imported only when it is used."""

from kgnli.embeddings.text.hub import loading, pin
from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed
from kgnli.trials.models.base import FrozenModel
from kgnli.trials.models.function import Function, FunctionModel
from kgnli.trials.options import TrialOptions
from kgnli.trials.questions import Question

_REMEDY = "Give a Hugging Face classifier, seq2seq or causal model, or FILE.py:FUNCTION. A served one needs `endpoint`."


def open_model(options: TrialOptions, first: Question, function: Function | None = None) -> FrozenModel:
    if function is not None:
        # Nothing tells us that a function is the one of an earlier trial, unless its caller names it.
        return FunctionModel(function, options.cache if isinstance(options.cache, str) else None)
    if options.function:
        return FunctionModel.named(*options.function)
    if first.task == "pairs" and all(label.lstrip("-").isdecimal() for label in first.choices):
        remedy = f"Name each with the `labels` option{bracketed('label', '0=entailment')}."
        raise InputError("the labels are numbers, which tell a model nothing", remedy)
    if options.endpoint:
        from kgnli.trials.models.endpoint import Endpoint

        return Endpoint(options, first.task)
    return _local_model(options, first)


def _local_model(options: TrialOptions, first: Question) -> FrozenModel:
    try:
        model = pin(options.model, options.revision)
    except InputError as error:
        raise InputError(error.cause.replace("encoder", "model", 1), _REMEDY) from error
    from transformers import AutoConfig

    from kgnli.trials.models.classifier import Classifier
    from kgnli.trials.models.language import Causal, Seq2Seq

    with loading(model):
        config = AutoConfig.from_pretrained(model.name, revision=model.hub_revision, trust_remote_code=False)
    architecture = next(iter(config.architectures or ()), "")
    if architecture.endswith("ForSequenceClassification"):
        return Classifier(options, first.task, model, config)
    # Any other head would be made anew, with random weights.
    if architecture.endswith(("ForConditionalGeneration", "ForCausalLM", "LMHeadModel")):
        return (Seq2Seq if config.is_encoder_decoder else Causal)(options, first.task, model, config)
    raise InputError(f"{model.name} is a {architecture or config.model_type}, which gives no answers", _REMEDY)
