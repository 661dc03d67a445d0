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


PINS = {
    "sentence-transformers/all-MiniLM-L6-v2": Pin(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        (CONFIG, TOKENIZER, TOKENIZER_CONFIG, WINDOW_CONFIG, PROMPTS, POOLING, SAFETENSORS),
    ),
    "cross-encoder/ms-marco-MiniLM-L6-v2": Pin(
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    ),
    "deepset/tinyroberta-squad2": Pin(
        "12b287c9df677e28b07f0a023850dba68c997dbf",
        "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
    ),
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli": Pin(
        "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
        "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
    ),
}
