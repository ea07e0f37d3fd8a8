"""How facts and texts are encoded."""

from pydantic import Field

from kgnli.embeddings.hardware import Device, Precision
from kgnli.embeddings.text.definition import MOST_TOKENS, Pooling
from kgnli.embeddings.text.hub import DEFAULT_ENCODER
from kgnli.io.settings import Settings


class EncoderOptions(Settings):
    encoder: str = Field(default=DEFAULT_ENCODER, min_length=1)
    revision: str | None = None
    precision: Precision = "auto"
    int8_pairs: bool | None = None  # By default, unless a precision is named.
    device: Device = "auto"
    max_fact_tokens: int = Field(default=MOST_TOKENS, ge=3, le=MOST_TOKENS)
    pooling: Pooling = "auto"
    calibrate: bool = True
    query_prefix: str | None = None
    passage_prefix: str | None = None
