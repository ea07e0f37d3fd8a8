"""The retriever for LangChain."""

import asyncio
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import Field

from kgnli.adapters.documents import Search, document_id, metadata_of


class KgnliRetriever(BaseRetriever):
    """`k`, here or in a call, is the number of documents."""

    search: Search = Field(repr=False)
    k: int | None = None

    def _get_relevant_documents(self, query: str, *, run_manager: Any, k: int | None = None) -> list[Document]:
        return [
            Document(passage.text, id=document_id(passage), metadata=metadata_of(passage))
            for passage in self.search(query, self.k if k is None else k)
        ]

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any, k: int | None = None) -> list[Document]:
        return await asyncio.to_thread(self._get_relevant_documents, query, run_manager=run_manager.get_sync(), k=k)
