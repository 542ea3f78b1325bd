"""Reads a safetensors file, and writes a GGUF one."""

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ALIGNMENT = 32
UINT8, UINT32, INT32, FLOAT32, BOOL, STRING, ARRAY = 0, 4, 5, 6, 7, 8, 9
KINDS = {"F32": 0, "BF16": 30}
NORMAL_TOKEN, CONTROL_TOKEN = 1, 3

Value = bool | int | float | str | bytes | list[str] | list[int] | list[float]


@dataclass
class Tensor:
    name: str
    dtype: str
    shape: list[int]
    data: bytes

    def widen(self) -> None:
        """To float32, of which a bfloat16 is the upper half."""
        if self.dtype == "BF16":
            wide = bytearray(2 * len(self.data))
            wide[2::4], wide[3::4] = self.data[::2], self.data[1::2]
            self.dtype, self.data = "F32", bytes(wide)

    def rename(self, names: dict[str, str]) -> None:
        for old, new in names.items():
            self.name = self.name.replace(old, new)


def read_tensors(path: Path) -> Iterator[Tensor]:
    """Those that hold weights."""
    weights = path.read_bytes()
    body = 8 + int.from_bytes(weights[:8], "little")
    for name, tensor in json.loads(weights[8:body]).items():
        if tensor.get("dtype") in KINDS:
            start, end = tensor["data_offsets"]
            yield Tensor(name, tensor["dtype"], tensor["shape"], weights[body + start : body + end])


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
    if isinstance(value, bytes):
        return struct.pack("<IIQ", ARRAY, UINT8, len(value)) + value
    kind, code = (FLOAT32, "<f") if isinstance(value[0], float) else (INT32, "<i")
    items = (string(item) if isinstance(item, str) else struct.pack(code, item) for item in value)
    return struct.pack("<IIQ", ARRAY, STRING if isinstance(value[0], str) else kind, len(value)) + b"".join(items)


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % ALIGNMENT)


def write(output: Path, fields: dict[str, Value], tensors: list[Tensor]) -> None:
    header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(fields))
    header += b"".join(string(key) + typed(value) for key, value in fields.items())
    blocks, offset = [], 0
    for tensor in tensors:
        shape, kind = tensor.shape[::-1], KINDS[tensor.dtype]
        header += string(tensor.name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, kind, offset)
        blocks.append(padded(tensor.data))
        offset += len(blocks[-1])
    with output.open("wb") as file:
        file.writelines([padded(header), *blocks])
