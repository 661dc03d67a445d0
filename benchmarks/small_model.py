"""Checks `ask` against a real small instruct model, served by llama.cpp on loopback.

    python benchmarks/small_model.py [MODEL.gguf]
    python benchmarks/small_model.py --convert HuggingFaceTB/SmolLM2-1.7B-Instruct MODEL.gguf

Needs `llama-server` on PATH (conda-forge: llama.cpp). Without a model file it downloads SmolLM2-135M-Instruct
and converts it, which needs `pip install gguf`. `--convert` only writes a model file, quantised to Q4_0.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

from sourcebook import Sourcebook
from sourcebook.settings import load_settings

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES = Path(__file__).parent.parent / "examples"
REPLY_TOKENS = 40
COVERED = {
    "How long are database backups kept?": "35 days",
    "Where are database backups kept?": "shop-backups",
}
UNCOVERED = "How long is parental leave?"


def convert(model: str, target: Path, kind: str = "F32") -> Path:
    """Write a SmolLM2 model as GGUF, with matrices of this `kind`. llama.cpp's own converter needs torch."""
    import gguf

    folder = Path(snapshot_download(model, allow_patterns=["*.json", "model.safetensors"]))
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_text("utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(key_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if one in special else gguf.TokenType.NORMAL for one in tokens]
    )
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        # A bfloat16 is the upper half of a float32.
        weights = (np.frombuffer(stored["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        weights = weights.reshape(stored["shape"])
        if count := {"q_proj": heads, "k_proj": key_heads}.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs, where transformers rotates halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        # The embeddings are also the output layer, which four bits would harm most.
        own = "F32" if weights.ndim == 1 else "Q8_0" if "embed" in name and kind == "Q4_0" else kind
        stored_as = gguf.GGMLQuantizationType[own]
        writer.add_tensor(
            names.get_name(name, (".weight",)), gguf.quantize(weights, stored_as), raw_dtype=stored_as
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return target


@contextmanager
def serving(model: Path, log: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["llama-server", "-m", str(model), "--port", str(port), "-c", "2048", "--parallel", "1"]
    # conda-forge's build uses no AVX, and without it only 32-bit floats are fast.
    command += ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
    with (
        log.open("w") as output,
        subprocess.Popen([*command, "--seed", "1", "--poll", "0"], stdout=output, stderr=output) as server,
    ):
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.2)
            else:
                sys.exit(f"llama-server stopped:\n{log.read_text()[-2000:]}")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def faults(book: Sourcebook) -> Iterator[str]:
    """Yield each way in which the answers fall short."""
    book.add(EXAMPLES / "support-agent" / "docs")
    written = 0
    for question, expected in COVERED.items():
        pieces: list[str] = []
        answer = book.ask(question, on_text=pieces.append)
        print(f"{question}\n  {pieces} {[gap.kind for gap in answer.gaps]}", flush=True)
        written += bool(answer.written_by)
        checks = {
            f"lacks “{expected}”": answer.status == "answered" and expected in answer.text,
            "differs from its stream": "".join(pieces) == answer.text,
            "fails the gate": book.verify(answer.text).passed,
            "reports a failed request": all(gap.kind != "chat_failed" for gap in answer.gaps),
        }
        yield from (f"The answer to “{question}” {fault}." for fault, holds in checks.items() if not holds)
    if not written:
        yield "No answer is in the model's words."
    if book.ask(UNCOVERED).status == "answered":
        yield f"“{UNCOVERED}” was answered."


def main() -> None:
    if sys.argv[1:2] == ["--convert"]:
        convert(sys.argv[2], Path(sys.argv[3]), "Q4_0")
        return
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        model = Path(sys.argv[1]) if sys.argv[1:] else convert(MODEL, work / "SmolLM2-135M-Instruct.gguf")
        with serving(model, work / "server.log") as url:
            settings = load_settings(
                chat_url=url, chat_model=model.stem, chat_max_tokens=REPLY_TOKENS, chat_revisions=0
            )
            with Sourcebook(work / "store", settings=settings) as book:
                sys.exit("\n".join(faults(book)) or 0)


if __name__ == "__main__":
    main()
