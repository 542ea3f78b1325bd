"""Turns an XLM-RoBERTa embedder or reranker into GGUF: `convert_encoder.py FOLDER OUTPUT`."""

import base64
import json
import sys
from pathlib import Path

from gguf_file import CONTROL_TOKEN, NORMAL_TOKEN, Value, read_tensors, write

NAMES = {
    "roberta.": "",
    "embeddings.word_embeddings": "token_embd",
    "embeddings.position_embeddings": "position_embd",
    "embeddings.token_type_embeddings": "token_types",
    "embeddings.LayerNorm": "token_embd_norm",
    "encoder.layer": "blk",
    "attention.self.query": "attn_q",
    "attention.self.key": "attn_k",
    "attention.self.value": "attn_v",
    "attention.output.dense": "attn_output",
    "attention.output.LayerNorm": "attn_output_norm",
    "intermediate.dense": "ffn_up",
    "output.dense": "ffn_down",
    "output.LayerNorm": "layer_output_norm",
    "classifier.dense": "cls",
    "classifier.out_proj": "cls.output",
}
# RoBERTa numbers its positions from here, and llama.cpp from 0.
FIRST_POSITION = 2


def metadata(folder: Path) -> dict[str, Value]:
    config, tokenizer = (json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer"))
    pieces, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    normalizer = tokenizer["normalizer"].get("normalizers", [tokenizer["normalizer"]])[0]
    return {
        "general.architecture": "bert",
        "bert.context_length": config["max_position_embeddings"] - FIRST_POSITION,
        "bert.embedding_length": config["hidden_size"],
        "bert.block_count": config["num_hidden_layers"],
        "bert.feed_forward_length": config["intermediate_size"],
        "bert.attention.head_count": config["num_attention_heads"],
        "bert.attention.layer_norm_epsilon": float(config["layer_norm_eps"]),
        "bert.attention.causal": False,
        "tokenizer.ggml.model": "t5",
        "tokenizer.ggml.tokens": [piece for piece, _ in pieces],
        "tokenizer.ggml.scores": [float(score) for _, score in pieces],
        "tokenizer.ggml.token_type": [CONTROL_TOKEN if piece in special else NORMAL_TOKEN for piece, _ in pieces],
        "tokenizer.ggml.token_type_count": config["type_vocab_size"],
        "tokenizer.ggml.precompiled_charsmap": base64.b64decode(normalizer["precompiled_charsmap"]),
        "tokenizer.ggml.add_space_prefix": True,
        "tokenizer.ggml.remove_extra_whitespaces": True,
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.ggml.seperator_token_id": config["eos_token_id"],
        "tokenizer.ggml.padding_token_id": config["pad_token_id"],
        "tokenizer.ggml.unknown_token_id": tokenizer["model"]["unk_id"],
        "tokenizer.ggml.add_bos_token": True,
        "tokenizer.ggml.add_eos_token": True,
        "tokenizer.ggml.add_sep_token": True,
    }


def convert(folder: Path, output: Path) -> None:
    tensors = [tensor for tensor in read_tensors(folder / "model.safetensors") if "pooler" not in tensor.name]
    for tensor in tensors:
        tensor.rename(NAMES)
        if tensor.name != "token_embd.weight":
            tensor.widen()
        if tensor.name == "position_embd.weight":
            tensor.data = tensor.data[FIRST_POSITION * len(tensor.data) // tensor.shape[0] :]
            tensor.shape[0] -= FIRST_POSITION
    write(output, metadata(folder), tensors)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
