"""Limits on input, far above real data. Each is raised through its environment variable."""

import os
from dataclasses import dataclass

from kgnli.io.errors import InputError


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    breach: str

    @property
    def value(self) -> int:
        given = os.environ.get(self.variable, str(self.default))
        if not given.isdecimal() or int(given) < 1:
            raise InputError(f"{self.variable} is {given!r}", "Set it to a positive whole number.")
        return int(given)

    def exceeded(self, file: object = None, line: int | None = None) -> InputError:
        remedy = f"If that is intended, raise the limit with the environment variable {self.variable}."
        return InputError(self.breach.format(self.value), remedy, file=file, line=line)


LINE = Limit("KGNLI_MAX_LINE", 1_000_000, "a line or cell is longer than {:,} characters")
NESTING = Limit("KGNLI_MAX_NESTING", 100, "JSON is nested more than {:,} levels deep")
EXPANSION = Limit("KGNLI_MAX_EXPANSION", 200, "the file unpacks to more than {:,} times its size")
K = Limit("KGNLI_MAX_K", 10_000, "k is above {:,}")
SPARQL_SECONDS = Limit("KGNLI_MAX_SPARQL_SECONDS", 20, "the query was stopped after {:,} seconds")
SPARQL_ROWS = Limit("KGNLI_MAX_SPARQL_ROWS", 10_000, "a query gives at most {:,} rows")
SPARQL_MEMORY = Limit("KGNLI_MAX_SPARQL_MEMORY", 2000, "the query is too deeply nested, or needs more than {:,} MB")

# Of the service.
BODY = Limit("KGNLI_MAX_BODY", 1_000_000, "the body is larger than {:,} bytes")
PAIRS = Limit("KGNLI_MAX_PAIRS", 256, "the request has more than {:,} pairs, sentences or names")
TEXT = Limit("KGNLI_MAX_TEXT", 5000, "the text is longer than {:,} characters")
SERVED_K = Limit("KGNLI_MAX_SERVED_K", 100, "k is above {:,}")
QUEUE = Limit("KGNLI_MAX_QUEUE", 1024, "the queue is full, at {:,} pairs")
SECONDS = Limit("KGNLI_MAX_SECONDS", 120, "the request was stopped after {:,} seconds; a smaller one may pass")
DRAIN = Limit("KGNLI_MAX_DRAIN", 10, "the service is stopping, and the request did not end within {:,} seconds")
SERVED_FACTS = Limit("KGNLI_MAX_SERVED_FACTS", 1000, "a pair is given at most {:,} facts, and as many concepts a side")
SERVED_ANSWERS = Limit("KGNLI_MAX_SERVED_ANSWERS", 100_000, "a question is given at most {:,} answers")
ANSWER = Limit("KGNLI_MAX_ANSWER", 32_000_000, "the pairs of a request share {:,} bytes of facts")
