"""Encoding facts, against ONNX Runtime and OpenVINO in batches of one length, and fastembed in order of length."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download, snapshot_download
from tokenizers import Tokenizer

from benchmarks.encoding import random_facts
from benchmarks.measures import Result, best_seconds
from kgnli.embeddings.text.encoder import Encoder
from kgnli.embeddings.text.hub import DEFAULT_ENCODER, pin

FACTS, QUERIES, BATCH = 4000, 200, 64
EXPORT, FILES = "Xenova/all-MiniLM-L6-v2", ("onnx/model.onnx", "onnx/model_quantized.onnx")
Session = Callable[[dict[str, np.ndarray]], np.ndarray]


def onnx_runtime(path: str) -> Session:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)[0]


def openvino(path: str) -> Session:
    from openvino import Core

    model = Core().compile_model(path, "CPU")
    return lambda inputs: model(inputs)[0]


def encode(session: Session, tokenizer: Tokenizer, sentences: list[str]) -> np.ndarray:
    ids = [each.ids for each in tokenizer.encode_batch_fast(sentences)]
    lengths, vectors = np.array(list(map(len, ids))), {}
    for length in np.unique(lengths):
        own = np.flatnonzero(lengths == length)
        for batch in np.array_split(own, -(-len(own) // BATCH)):
            tokens = np.array([ids[at] for at in batch])
            inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": tokens * 0}
            vectors |= zip(batch.tolist(), session(inputs).mean(axis=1), strict=True)
    found = np.stack([vectors[at] for at in range(len(ids))])
    return found / np.linalg.norm(found, axis=1, keepdims=True)


def fastembed(file: str, sentences: list[str]) -> Callable[[], np.ndarray]:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(name := f"{EXPORT}/{file}", PoolingType.MEAN, True, ModelSource(EXPORT), 384, file)
    folder = snapshot_download(EXPORT, allow_patterns=["*.json", file])
    model, order = TextEmbedding(name, specific_model_path=folder), np.argsort(list(map(len, sentences)))
    return lambda: np.stack(list(model.embed([sentences[at] for at in order], BATCH)))[np.argsort(order)]


def top_ten(vectors: np.ndarray) -> list[set[int]]:
    return list(map(set, np.argsort(-vectors[:QUERIES] @ vectors[QUERIES:].T)[:, :10].tolist()))


def run(data: Path) -> Iterator[Result]:
    sentences, model = random_facts(data, FACTS), pin(DEFAULT_ENCODER)
    ours, tokenizer = Encoder(model, device="cpu"), Tokenizer.from_file(str(model.file("tokenizer.json")))
    tokenizer.no_padding()
    exact = Encoder(model, "float32", "cpu").encode(sentences, 64)

    def through(opened: Callable[[str], Session], file: str, sentences: list[str]) -> Callable[[], np.ndarray]:
        return partial(encode, opened(hf_hub_download(EXPORT, file)), tokenizer, sentences)

    peers = {"onnxruntime": partial(through, onnx_runtime), "openvino": partial(through, openvino)}
    for package, opened in (peers | {"fastembed": fastembed}).items():
        if not find_spec(package):
            bare = "--no-deps " * (package == "openvino")  # It would bring its telemetry.
            print(f"Skipped a peer: pip install {bare}{package}")
            continue
        for file in FILES:
            theirs = opened(file, sentences)
            vectors, (own, other) = theirs(), best_seconds(partial(ours.encode, sentences, 64), theirs, rounds=5)
            cosine = (vectors * exact).sum(axis=1).mean()
            kept = np.mean([len(a & b) / 10 for a, b in zip(top_ten(exact), top_ten(vectors), strict=True)])
            detail = f"{FACTS / own:,.0f} against {FACTS / other:,.0f} facts/s"
            detail += f"; its cosine to float32 is {cosine:.4f}, and it keeps {kept:.1%} of the top 10"
            is_precise = cosine >= 0.99 and kept >= 0.95
            yield Result(f"Speed over {package} with {file}", other / own, detail, 1 if is_precise else None)
