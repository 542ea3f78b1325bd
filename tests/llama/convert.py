"""Turns a SmolLM2 checkpoint into GGUF: `convert.py FOLDER OUTPUT`.

llama.cpp's own converter is not in conda-forge's package and needs PyTorch. These weights are bfloat16, which GGUF
holds as it is, so only names and the order of some rows change.
"""

import json
import sys
from pathlib import Path

from gguf_file import CONTROL_TOKEN, NORMAL_TOKEN, Value, read_tensors, write

NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "post_attention_layernorm": "ffn_norm",
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def metadata(folder: Path) -> dict[str, Value]:
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    return {
        "general.architecture": "llama",
        "llama.context_length": config["max_position_embeddings"],
        "llama.embedding_length": config["hidden_size"],
        "llama.block_count": config["num_hidden_layers"],
        "llama.feed_forward_length": config["intermediate_size"],
        "llama.attention.head_count": config["num_attention_heads"],
        "llama.attention.head_count_kv": config["num_key_value_heads"],
        "llama.attention.layer_norm_rms_epsilon": float(config["rms_norm_eps"]),
        "llama.rope.freq_base": float(config["rope_theta"]),
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [CONTROL_TOKEN if token in special else NORMAL_TOKEN for token in tokens],
        "tokenizer.ggml.merges": merges,
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.ggml.add_bos_token": False,
        "tokenizer.chat_template": chat["chat_template"],
    }


def interleaved(data: bytes, rows: int, head: int) -> bytes:
    """Hugging Face rotates the two halves of a head against each other, and llama.cpp neighbouring rows."""
    size = len(data) // rows
    order = (start + at // 2 + at % 2 * (head // 2) for start in range(0, rows, head) for at in range(head))
    return b"".join(data[row * size : (row + 1) * size] for row in order)


def convert(folder: Path, output: Path) -> None:
    config, tensors = (
        json.loads((folder / "config.json").read_bytes()),
        list(read_tensors(folder / "model.safetensors")),
    )
    head = config["hidden_size"] // config["num_attention_heads"]
    for tensor in tensors:
        if len(tensor.shape) == 1:
            tensor.widen()
        elif "q_proj" in tensor.name or "k_proj" in tensor.name:
            tensor.data = interleaved(tensor.data, tensor.shape[0], head)
        tensor.rename(NAMES)
    write(output, metadata(folder), tensors)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
