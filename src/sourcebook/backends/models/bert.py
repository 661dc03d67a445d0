"""The graph of BERT, RoBERTa and XLM-R."""

from sourcebook.backends.models.graph import FUSED, TOKEN_TYPES, Graph


class BertGraph(Graph):
    def embeddings(self) -> str:
        if self.config.get("position_embedding_type", "absolute") != "absolute":
            raise ValueError("only absolute positions are supported")
        first = 0 if self.config["model_type"] == "bert" else self.config.get("pad_token_id", 1) + 1
        types = self.constant(self.weight("embeddings.token_type_embeddings.weight"))
        placed = self.node("Add", self.word_vectors(), self.position_vectors(first))
        typed = self.node("Add", placed, self.node("Gather", types, TOKEN_TYPES))
        return self.normalise(typed, "embeddings.LayerNorm")

    def position_vectors(self, first: int) -> str:
        table = self.constant(self.weight("embeddings.position_embeddings.weight")[first:])
        return self.node("Slice", table, self.integers(0), self.length, self.integers(0))

    def attention(self, hidden: str, name: str, first_token_only: bool) -> str:
        query, key, value = (f"{name}.{part}" for part in ("query", "key", "value"))
        if first_token_only:
            keys_and_values = self.split(self.dense(hidden, key, value), 2)
            parts = [self.dense(self.first_token(hidden), query), *keys_and_values]
        else:
            parts = self.split(self.dense(hidden, query, key, value), 3)
        heads = self.config["num_attention_heads"]
        return self.node("MultiHeadAttention", *parts, domain=FUSED, num_heads=heads)

    def class_head(self, first_token: str) -> str:
        is_bert = "classifier.weight" in self.names
        inner, outer = (
            ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        )
        return self.exact_dense(self.node("Tanh", self.exact_dense(first_token, inner)), outer)

    def dense(self, source: str, *names: str) -> str:
        bias = self.constant(self.weight(*(f"{name}.bias" for name in names)))
        return self.int8_product(source, self.weight(*(f"{name}.weight" for name in names)), bias)
