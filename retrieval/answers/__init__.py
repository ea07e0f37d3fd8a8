"""Answering a question with a query of a small algebra. `docs/answers.md` explains how."""
