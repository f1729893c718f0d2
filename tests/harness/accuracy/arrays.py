"""The .npy and safetensors formats, written from their specifications."""

import ast
import json
import struct


def npy(shape, values, kind="<f4"):
    header = repr({"descr": kind, "fortran_order": False, "shape": tuple(shape)}).encode()
    header += b" " * (-(len(header) + 11) % 64) + b"\n"
    code = {"f2": "e", "f4": "f", "f8": "d", "i4": "i", "i8": "q"}[kind[1:]]
    values = list(values)
    return (
        b"\x93NUMPY\1\0"
        + struct.pack("<H", len(header))
        + header
        + struct.pack(f"{kind[0]}{len(values)}{code}", *values)
    )


def read_npy(path):
    data = path.read_bytes()
    end = 10 + struct.unpack("<H", data[8:10])[0]
    return list(ast.literal_eval(data[10:end].decode())["shape"]), [
        value for (value,) in struct.iter_unpack("<f", data[end:])
    ]


def safetensors(tensors, dtype="F32"):
    """From names to a shape and its values."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (shape, values) in tensors.items():
        packed = b"".join(
            struct.pack("<e" if dtype == "F16" else "<f", value)[2 if dtype == "BF16" else 0 :]
            for value in values
        )
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + len(packed)]}
        data += packed
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data
