"""Finds a transformer in a folder or on the Hugging Face hub, and runs it.

ONNX Runtime runs a model that has an ONNX file. Any other needs the `torch` extra.
"""

import json
import os
from collections.abc import Callable, Sequence
from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from app.scoring.arrays import Ints, Singles

POOLING_FILE, PROMPTS_FILE = "1_Pooling/config.json", "config_sentence_transformers.json"
CONFIG_FILE = "config.json"

# In order of preference: the quantised model is a quarter of the size and quicker.
_ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TORCH_FILE, _TOKENIZER_FILE = "model.safetensors", "tokenizer.json"
_MAX_TOKENS = 512
_HUB_TIMEOUT_SECONDS = 5

_Network = Callable[[dict[str, Ints]], Singles]


class Transformer:
    """Safe to share between threads."""

    def __init__(
        self,
        name_or_folder: str,
        *,
        classifies: bool = False,
        threads: int = 1,
        download: bool = True,
    ) -> None:
        # Both libraries report usage by default, and read these when they are first imported.
        os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
        from tokenizers import Tokenizer

        self._folder, weights = _located(name_or_folder, download)
        self._tokenizer = Tokenizer.from_file(str(self._folder / _TOKENIZER_FILE))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        if weights == _TORCH_FILE:
            self._network = _torch_network(self._folder, classifies, threads)
        else:
            self._network = _onnx_network(self._folder / weights, threads)

    def settings(self, file: str) -> dict[str, Any]:
        """One of the model's JSON files; empty if it has no such file."""
        path = self._folder / file
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}

    def run(self, inputs: Sequence[tuple[str, ...]]) -> Singles:
        """For each text or pair: its tokens' vectors, or its classes' logits if it `classifies`."""
        # The tokenizer refuses lone surrogates, which JSON can carry.
        clean = [tuple(text.encode(errors="replace").decode() for text in one) for one in inputs]
        encodings = [self._tokenizer.encode(one[0], one[1] if one[1:] else None) for one in clean]
        for one in encodings:
            one.pad(max(map(len, encodings)))
        feed = {
            "input_ids": [one.ids for one in encodings],
            "attention_mask": [one.attention_mask for one in encodings],
            "token_type_ids": [one.type_ids for one in encodings],
        }
        return self._network({name: np.array(ids, dtype=np.int64) for name, ids in feed.items()})


def _onnx_network(file: Path, threads: int) -> _Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    session = onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
    names = [node.name for node in session.get_inputs()]
    return lambda feed: np.asarray(session.run(None, {name: feed[name] for name in names})[0])


def _torch_network(folder: Path, classifies: bool, threads: int) -> _Network:
    import torch
    import transformers

    torch.set_num_threads(threads)
    transformers.logging.disable_progress_bar()
    kind = transformers.AutoModelForSequenceClassification if classifies else transformers.AutoModel
    # Three times as quick where the processor has it. Embeddings must not vary by machine.
    halved = classifies and torch.cpu.get_capabilities().get("avx512_bf16")
    dtype = torch.bfloat16 if halved else torch.float32
    model = kind.from_pretrained(folder, dtype=dtype, use_safetensors=True).eval()

    def network(feed: dict[str, Ints]) -> Singles:
        with torch.inference_mode():
            output = model(**{name: torch.tensor(ids) for name, ids in feed.items()})[0]
        return np.asarray(output.float().numpy())

    return network


def _located(name: str, download: bool) -> tuple[Path, str]:
    """A folder and the weights in it: the one named, else the hub's cache, else a download."""
    from huggingface_hub import try_to_load_from_cache

    usable = (*_ONNX_FILES, _TORCH_FILE) if find_spec("transformers") else _ONNX_FILES
    folder = Path(name).expanduser()
    if folder.is_dir():
        weights = _weights_in(folder, usable)
    else:
        cached = try_to_load_from_cache(name, _TOKENIZER_FILE)
        if isinstance(cached, str) and (weights := _weights_in(Path(cached).parent, usable)):
            return Path(cached).parent, weights
        if not download:
            raise FileNotFoundError("it is not on disk, and downloads are turned off")
        if weights := next((file for file in usable if _is_on_hub(name, file)), None):
            folder = _download(name, weights)
    if weights is None:
        extra = "" if _TORCH_FILE in usable else f". For {_TORCH_FILE}, install markbound[torch]"
        raise FileNotFoundError(f"it has none of {', '.join(usable)}{extra}")
    return folder, weights


def _weights_in(folder: Path, usable: Sequence[str]) -> str | None:
    return next((file for file in usable if (folder / file).is_file()), None)


def _is_on_hub(name: str, file: str) -> bool:
    """Gives up at once without a network, where a download would retry."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    try:
        get_hf_file_metadata(hf_hub_url(name, file), timeout=_HUB_TIMEOUT_SECONDS)
    except HfHubHTTPError as error:
        # By status, since a mirror's reply lacks the header that tells the client what is missing.
        if error.response.status_code != HTTPStatus.NOT_FOUND:
            raise
        return False
    return True


def _download(name: str, weights: str) -> Path:
    from huggingface_hub import hf_hub_download

    for file in (CONFIG_FILE, POOLING_FILE, PROMPTS_FILE, weights):
        if _is_on_hub(name, file):
            hf_hub_download(name, file)
    # Last, as it is the sign that the others are there.
    return Path(hf_hub_download(name, _TOKENIZER_FILE)).parent
