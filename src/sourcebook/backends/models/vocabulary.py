"""Opens a model's tokenizer. Older checkpoints ship only a vocabulary, from which it is put together."""

import hashlib
import json
import threading
from typing import Any

from tokenizers import CompiledTokenizer, Tokenizer

from sourcebook.backends.models.files import BPE_FILES, TOKENIZER, TOKENIZER_CONFIG, WORD_PIECES, ModelFiles
from sourcebook.backends.models.pins import SAME_TOKENIZER

_shared: list[CompiledTokenizer] = []
_sharing = threading.Lock()


def open_tokenizer(files: ModelFiles) -> CompiledTokenizer:
    main = next(iter(files.vocabulary()), TOKENIZER)
    try:
        if main == TOKENIZER:
            return _compiled((files.folder / TOKENIZER).read_bytes())
        parts = _bert(files) if main == WORD_PIECES else _roberta(files)
        return Tokenizer.from_str(json.dumps({"version": "1.0", "added_tokens": [], **parts})).compile()
    except Exception as error:  # The library raises plain Exception.
        raise files.damaged(main, error) from error


def _compiled(content: bytes) -> CompiledTokenizer:
    """Compiling DeBERTa's takes as long as loading its weights, so the default models share one."""
    if hashlib.sha256(content).hexdigest() not in SAME_TOKENIZER:
        return Tokenizer.from_str(content.decode()).compile()
    with _sharing:
        if not _shared:
            _shared.append(Tokenizer.from_str(content.decode()).compile())
        return _shared[0]


def _bert(files: ModelFiles) -> dict[str, Any]:
    lines = (files.folder / WORD_PIECES).read_text(encoding="utf-8").rstrip("\n").split("\n")
    ids = {piece: at for at, piece in enumerate(lines)}
    lower = files.json(TOKENIZER_CONFIG).get("do_lower_case", True)
    return {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": lower,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {
            "type": "BertProcessing",
            "cls": ["[CLS]", ids["[CLS]"]],
            "sep": ["[SEP]", ids["[SEP]"]],
        },
        "model": {
            "type": "WordPiece",
            "vocab": ids,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }


def _roberta(files: ModelFiles) -> dict[str, Any]:
    vocabulary, merges = BPE_FILES
    ids = files.json(vocabulary)
    rules = (files.folder / merges).read_text(encoding="utf-8").splitlines()
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    ends = {"cls": ["<s>", ids["<s>"]], "sep": ["</s>", ids["</s>"]]}
    return {
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "post_processor": byte_level | ends | {"type": "RobertaProcessing"},
        "model": {
            "type": "BPE",
            "vocab": ids,
            "merges": [rule for rule in rules if not rule.startswith("#version")],
        },
    }
