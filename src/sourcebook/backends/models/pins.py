"""The exact revision of each default model, so that every machine runs the one that was tested."""

from typing import NamedTuple

from sourcebook.backends.models.files import (
    CONFIG,
    POOLING,
    PROMPTS,
    SAFETENSORS,
    TOKENIZER,
    TOKENIZER_CONFIG,
    WINDOW_CONFIG,
)


class Pin(NamedTuple):
    commit: str
    weights_sha256: str
    files: tuple[str, ...] = (CONFIG, TOKENIZER, TOKENIZER_CONFIG, SAFETENSORS)
    """Every file of the commit that Sourcebook reads."""


_EMBEDDER_FILES = (CONFIG, TOKENIZER, TOKENIZER_CONFIG, WINDOW_CONFIG, PROMPTS, POOLING, SAFETENSORS)

SAME_TOKENIZER = frozenset(
    {
        "305674b4d785287feecfb5f73f24aa75e9b57c87c579cfe24fbd207987d4b4c4",
        "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a",
    }
)
"""The SHA-256 of the default reranker's and entailment model's tokenizer files.

Both are DeBERTa-v3's, and differ only in options that `Tokens` overrides.
"""

PINS = {
    "sentence-transformers/all-MiniLM-L6-v2": Pin(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        _EMBEDDER_FILES,
    ),
    "sentence-transformers/all-mpnet-base-v2": Pin(
        "e8c3b32edf5434bc2275fc9bab85f82640a19130",
        "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
        _EMBEDDER_FILES,
    ),
    "mixedbread-ai/mxbai-rerank-xsmall-v1": Pin(
        "b5c6e9da73abc3711f593f705371cdbe9e0fe422",
        "a29bc212faf59c136ad0fd5712ecd2346e7b32c44a25b690625bc9ecebb14b8f",
    ),
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli": Pin(
        "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
        "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
    ),
}
