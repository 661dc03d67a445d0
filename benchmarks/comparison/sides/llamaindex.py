"""LlamaIndex with Chroma, sentence-transformers and its BM25 retriever, joined as its guides join them."""

from pathlib import Path
from typing import Any

import chromadb
from llama_index.core import SimpleDirectoryReader, VectorStoreIndex
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.llms import MockLLM
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.readers.file import HTMLTagReader
from llama_index.retrievers.bm25 import BM25Retriever
from llama_index.vector_stores.chroma import ChromaVectorStore

from comparison.sides import common

_CHUNK_CHARS = 900


class _Stack:
    def __init__(self, store: str) -> None:
        self.store = Path(store)
        client = chromadb.PersistentClient(
            self.store / "chroma", chromadb.Settings(anonymized_telemetry=False)
        )
        self.vectors = ChromaVectorStore(client.get_or_create_collection("chunks", embedding_function=None))
        self.model = HuggingFaceEmbedding(common.MODEL, device="cpu", cache_folder=_hub_cache())

    def pipeline(self) -> IngestionPipeline:
        """Its cache is off: it is keyed by whole runs, so here it would only cost time."""
        splitter = SentenceSplitter(chunk_size=_CHUNK_CHARS, chunk_overlap=0, tokenizer=list)
        return IngestionPipeline(
            transformations=[splitter, self.model],
            vector_store=self.vectors,
            docstore=SimpleDocumentStore(),
            docstore_strategy=DocstoreStrategy.UPSERTS,
            disable_cache=True,
        )

    def take_in(self, pipeline: IngestionPipeline, files: list[Path]) -> BM25Retriever:
        """Each page and each HTML section is a document, so an edit embeds only that part again."""
        reader = SimpleDirectoryReader(
            input_files=files, filename_as_id=True, file_extractor={".html": HTMLTagReader()}
        )
        documents = reader.load_data()
        for document in documents:
            document.metadata = {}  # Paths and dates would take up room in every chunk.
        pipeline.run(documents=documents, store_doc_text=False)
        pipeline.persist(str(self.store / "pipeline"))
        keywords = BM25Retriever(self.vectors.get_nodes(None), similarity_top_k=common.TOP)
        keywords.persist(str(self.store / "bm25"))
        return keywords

    def search(self, queries: list[str], keywords: BM25Retriever | None = None) -> list[list[str]]:
        index = VectorStoreIndex.from_vector_store(self.vectors, self.model)
        keywords = keywords or BM25Retriever.from_persist_dir(str(self.store / "bm25"))
        both = QueryFusionRetriever(
            [index.as_retriever(similarity_top_k=common.TOP), keywords],
            llm=MockLLM(),  # With one query it is never called.
            mode="relative_score",
            similarity_top_k=common.TOP,
            num_queries=1,
            use_async=False,
        )
        return [[node.text for node in both.retrieve(query)] for query in queries]


def _hub_cache() -> str:
    from huggingface_hub import constants

    return constants.HF_HUB_CACHE


def fetch_model() -> None:
    HuggingFaceEmbedding(common.MODEL, device="cpu", cache_folder=_hub_cache())


def ingest(folder: str, store: str, query: str) -> int:
    stack = _Stack(store)
    keywords = stack.take_in(stack.pipeline(), sorted(Path(folder).iterdir()))
    stack.search([query], keywords)
    return len(keywords.corpus)


def search(store: str, queries: list[str]) -> list[list[str]]:
    return _Stack(store).search(queries)


def resync(store: str, query: str, changed: str) -> dict[str, Any]:
    """`changed` is the folder, all of which is read to find the edit, or else the edited file."""
    stack = _Stack(store)
    stack.search([query])
    pipeline = stack.pipeline()
    pipeline.load(str(stack.store / "pipeline"))
    files = sorted(Path(changed).iterdir()) if Path(changed).is_dir() else [Path(changed)]
    return common.timed(lambda: stack.search([query], stack.take_in(pipeline, files))[0])


def embed(texts: list[str]) -> dict[str, Any]:
    """sentence-transformers alone, which sorts the texts into batches of like length."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(common.MODEL, device="cpu")
    model.encode(texts[:8])
    return common.timed(lambda: model.encode(texts, normalize_embeddings=True).tolist())
