"""The retriever for LlamaIndex."""

import asyncio

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from kgnli.adapters.documents import Search, document_id, metadata_of


class KgnliRetriever(BaseRetriever):
    """`similarity_top_k` is the number of nodes."""

    def __init__(self, search: Search, similarity_top_k: int | None = None) -> None:
        super().__init__()
        self._search = search
        self.similarity_top_k = similarity_top_k

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        nodes = []
        for passage in self._search(query_bundle.query_str, self.similarity_top_k):
            metadata = metadata_of(passage)
            node = TextNode(id_=document_id(passage), text=passage.text, metadata=metadata)
            # LlamaIndex would put all the metadata into the prompt, where the text already has the ids.
            node.excluded_llm_metadata_keys, node.excluded_embed_metadata_keys = list(metadata), list(metadata)
            nodes.append(NodeWithScore(node=node, score=passage.score))
        return nodes

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)
