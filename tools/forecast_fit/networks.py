"""Builds the networks of the published runs on meta tensors, and records their operations."""

import functools
import json
import re
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

# A step is recorded once, at a prime batch that no other size is a multiple of, and scaled to each run's.
PRIME_BATCH = 1009

BERT_LARGE = {
    "hidden_size": 1024,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
    "intermediate_size": 4096,
}
OPT = {"hidden_size": 2048, "ffn_dim": 8192, "num_hidden_layers": 24, "num_attention_heads": 32}
QWEN = {
    "hidden_size": 1536,
    "intermediate_size": 8960,
    "num_hidden_layers": 28,
    "num_attention_heads": 12,
    "num_key_value_heads": 2,
}
TRANSFORMERS: dict[str, tuple[str, dict[str, int]]] = {
    "bert_large": ("bert", BERT_LARGE),
    "vit_large": ("vit", BERT_LARGE),
    "gpt2": ("gpt2", {}),
    "gpt2_large": ("gpt2", {"n_embd": 1280, "n_layer": 36, "n_head": 20}),
    "gpt3_27": ("gpt2", {"n_embd": 2560, "n_layer": 32, "n_head": 32}),
    "gpt3_xl": ("gpt2", {"n_embd": 3072, "n_layer": 24, "n_head": 24}),
    "opt_13": ("opt", OPT),
    "opt_1.3b": ("opt", OPT),
    "qwen2_1.5b": ("qwen2", QWEN),
}


@dataclass(frozen=True)
class Recording:
    library: str  # timm, timm-unfused (before PyTorch had fused attention), torchvision or transformers.
    model: str
    size: int  # An image's side, or the tokens in a sequence.
    mode: str  # As ModelStep.record takes it.
    precision: str  # fp32; autocast; or half, with the weights in 16 bits.
    layout: str

    def path(self, cache: Path) -> Path:
        return cache / (re.sub(r"[^\w.]+", "-", " ".join(map(str, astuple(self)))) + ".json")


@functools.lru_cache(maxsize=1)
def network(library: str, name: str, trains: bool) -> Any:
    import torch

    with torch.device("meta"):
        if library == "torchvision":
            import torchvision

            return torchvision.models.get_model(name)
        if library.startswith("timm"):
            import timm

            model = timm.create_model(name)
            for module in model.modules():
                if library == "timm-unfused" and hasattr(module, "fused_attn"):
                    module.fused_attn = False
            return model
        import transformers

        kind, sizes = TRANSFORMERS[name]
        config = transformers.AutoConfig.for_model(
            kind, max_position_embeddings=4096, use_cache=False, **sizes
        )
        with_head = transformers.AutoModelForMaskedLM if kind == "bert" else transformers.AutoModelForCausalLM
        return (with_head if trains else transformers.AutoModel).from_config(
            config, attn_implementation="eager"
        )


def record(recording: Recording) -> dict[str, Any]:
    import copy

    import torch
    from ampbench.agent.model_operations import ModelStep
    from ampbench.model_loop import call

    has_head = recording.library == "transformers" and recording.mode != "infer"
    model = network(recording.library, recording.model, has_head)
    dtype = torch.float16 if recording.precision == "half" else torch.float32
    labels = torch.empty(PRIME_BATCH, dtype=torch.long, device="meta")
    inputs: Any = torch.empty(PRIME_BATCH, 3, recording.size, recording.size, dtype=dtype, device="meta")
    if recording.library == "transformers" and recording.model != "vit_large":
        tokens = labels.new_empty(PRIME_BATCH, recording.size)
        inputs = {"input_ids": tokens} | ({"labels": tokens} if has_head else {})

    def loss(output: Any) -> Any:
        if has_head:
            return output.loss
        return torch.nn.functional.cross_entropy(output[0] if isinstance(output, tuple) else output, labels)

    model = copy.deepcopy(model).half() if recording.precision == "half" else model
    step = ModelStep(model, inputs, call, loss, torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9))
    recorded: dict[str, Any] = step.record(
        "fp16" if recording.precision == "autocast" else "fp32", recording.mode, recording.layout
    ).step()
    return recorded


def step_of(recording: Recording, batch: int, cache: Path) -> dict[str, Any] | None:
    """None where the libraries lack the model, or it needs real values. The cache keeps the reason."""
    path = recording.path(cache)
    if not path.exists():
        try:
            path.write_text(json.dumps(record(recording)))
        except ImportError:
            raise
        except Exception as error:
            path.write_text(json.dumps({"error": repr(error)}))

    def scaled(digits: str) -> int:
        number = int(digits)
        return number // PRIME_BATCH * batch if number % PRIME_BATCH == 0 else number

    step: dict[str, Any] = json.loads(path.read_text(), parse_int=scaled)
    return None if "error" in step else step
