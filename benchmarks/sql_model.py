"""The baseline of `answering`: a small instruction-tuned model writes SQL for the same questions."""

import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.answers.examples import spider, unpack_databases
from benchmarks.measures import Result
from kgnli import Retriever
from kgnli.retrieval.answers.comparison import comparable
from kgnli.retrieval.facts import Answer

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
_EVERY = 8  # One question in this many, as the model is slow.
_MOST_TOKENS = 64
_MOST_STEPS = 10_000_000  # Of SQLite's machine.


def schema_of(database: sqlite3.Connection) -> str:
    tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    columns = (database.execute("SELECT name FROM pragma_table_info(?)", [table]) for table in tables)
    return "\n".join(
        f"{table}({', '.join(name for (name,) in own)})" for table, own in zip(tables, columns, strict=True)
    )


def answers_by(database: sqlite3.Connection, sql: str) -> list[Answer] | None:
    """A query that fails counts as no answer."""
    database.set_progress_handler(lambda: 1, _MOST_STEPS)
    try:
        return [cell for row in database.execute(sql) for cell in row if cell is not None]
    except sqlite3.Error:
        return None


def run(data: Path) -> Iterator[Result]:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)

    def written(schema: str, question: str) -> str:
        asked = f"SQLite tables:\n{schema}\n\nWrite one SQL query that answers: {question}"
        prompt = tokenizer.apply_chat_template(
            [{"role": "user", "content": asked}], tokenize=False, add_generation_prompt=True
        )
        inputs = tokenizer(f"{prompt}```sql\nSELECT", return_tensors="pt")
        made = model.generate(
            **inputs, max_new_tokens=_MOST_TOKENS, do_sample=False, stop_strings=[";", "```"], tokenizer=tokenizer
        )
        return "SELECT" + tokenizer.decode(made[0, inputs.input_ids.shape[1] :], skip_special_tokens=True).split("`")[0]

    questions = [(name, each) for name, own in spider(data, "dev").items() for each in own][::_EVERY]
    rows = {MODEL: [], "kgnli": []}
    with tempfile.TemporaryDirectory() as folder:
        files = unpack_databases(data, Path(folder))
        retrievers = {name: Retriever(files[name], "chains") for name in dict(questions)}
        for retriever in retrievers.values():
            retriever.query("What is there?")
        for name, each in questions:
            with closing(sqlite3.connect(f"{files[name].as_uri()}?mode=ro", uri=True)) as database:
                began = time.perf_counter()
                theirs = answers_by(database, written(schema_of(database), each.question))
            between = time.perf_counter()
            ours = retrievers[name].query(each.question).answers
            for own, found, seconds in zip(
                rows.values(), (theirs, ours), np.diff([began, between, time.perf_counter()]), strict=True
            ):
                is_right = found is not None and comparable(found) == comparable(each.answers)
                own.append((is_right, found is not None and not is_right, seconds))
    for name, own in rows.items():
        right, wrong, seconds = np.mean(own, axis=0)
        yield Result(f"{name}: right", right, f"{wrong:.3f} wrong, {1000 * seconds:.0f} ms, {len(own)} questions")
