"""Turns a SmolLM2 checkpoint into GGUF: `convert.py FOLDER OUTPUT`.

llama.cpp's own converter is not in conda-forge's package and needs PyTorch. These weights are bfloat16, which GGUF
holds as it is, so only names and the order of some rows change.
"""

import json
import struct
import sys
from pathlib import Path

ALIGNMENT = 32
UINT32, INT32, FLOAT32, BOOL, STRING, ARRAY = 4, 5, 6, 7, 8, 9
F32, BF16 = 0, 30
NORMAL_TOKEN, CONTROL_TOKEN = 1, 3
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

Value = bool | int | float | str | list[str] | list[int]


def string(text: str) -> bytes:
    data = text.encode()
    return struct.pack("<Q", len(data)) + data


def typed(value: Value) -> bytes:
    if isinstance(value, bool):
        return struct.pack("<I?", BOOL, value)
    if isinstance(value, int):
        return struct.pack("<II", UINT32, value)
    if isinstance(value, float):
        return struct.pack("<If", FLOAT32, value)
    if isinstance(value, str):
        return struct.pack("<I", STRING) + string(value)
    items = (string(item) if isinstance(item, str) else struct.pack("<i", item) for item in value)
    return struct.pack("<IIQ", ARRAY, STRING if isinstance(value[0], str) else INT32, len(value)) + b"".join(items)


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


def widened(data: bytes) -> bytes:
    """A bfloat16 is the upper half of a float32."""
    return b"".join(b"\0\0" + data[at : at + 2] for at in range(0, len(data), 2))


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % ALIGNMENT)


def convert(folder: Path, output: Path) -> None:
    config, weights = json.loads((folder / "config.json").read_bytes()), (folder / "model.safetensors").read_bytes()
    body = 8 + int.from_bytes(weights[:8], "little")
    tensors = json.loads(weights[8:body])
    tensors.pop("__metadata__", None)
    fields = metadata(folder)
    header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(fields))
    header += b"".join(string(key) + typed(value) for key, value in fields.items())
    blocks, offset = [], 0
    for name, tensor in tensors.items():
        if tensor["dtype"] != "BF16":
            sys.exit(f"{name} is {tensor['dtype']}, and only BF16 can be converted")
        shape, (start, end) = tensor["shape"], tensor["data_offsets"]
        data, kind = weights[body + start : body + end], BF16
        if len(shape) == 1:
            data, kind = widened(data), F32
        elif "q_proj" in name or "k_proj" in name:
            data = interleaved(data, shape[0], config["hidden_size"] // config["num_attention_heads"])
        renamed = name
        for old, new in NAMES.items():
            renamed = renamed.replace(old, new)
        header += string(renamed) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *reversed(shape), kind, offset)
        blocks.append(padded(data))
        offset += len(blocks[-1])
    with output.open("wb") as file:
        file.writelines([padded(header), *blocks])


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
