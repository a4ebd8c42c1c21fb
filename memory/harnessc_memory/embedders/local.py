"""A sentence model in ONNX form that runs in this process."""

import hashlib
import json
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from harnessc_base.extras import needing
from harnessc_memory.embedders import hub
from harnessc_memory.errors import EmbedderError
from harnessc_memory.tenants import StrPath
from harnessc_memory.vectors import Vector

MAX_TOKENS = 256
_MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_loading = threading.Lock()


class LocalEmbedder:
    """The default model, or the one in `folder`. It loads on first use, once for all memories of the process."""

    wants_topic = True

    def __init__(self, folder: StrPath | None = None, *, query_prefix: str = "", passage_prefix: str = "") -> None:
        self._prefixes = query_prefix, passage_prefix
        self._files = None if folder is None else _files_in(Path(folder).expanduser().absolute())
        self._takes_first_token = folder is not None and _pools_first_token(Path(folder).expanduser())
        self.name = hub.MODEL if self._files is None else _name_of(self._files[1])
        self.dim = hub.WIDTH if self.name == hub.MODEL else None
        self.name += f" after {passage_prefix!r}" * bool(passage_prefix)

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        return self._run([self._prefixes[1] + text for text in texts])

    def embed_query(self, text: str) -> Vector:
        return self._run([self._prefixes[0] + text])[0]

    def _run(self, texts: list[str]) -> list[Vector]:
        """Texts go one by one: in a batch, a quantized model's vector would depend on the other texts."""
        with _loading:
            tokenizer, session = _load(self._files)
        names = [one.name for one in session.get_inputs()]

        def embed(text: str) -> Vector:
            ids = np.array([tokenizer.encode(text[: MAX_TOKENS * 20]).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            states = session.run(None, {name: inputs[name] for name in names})[0][0]
            return np.asarray(states if states.ndim == 1 else states[0] if self._takes_first_token else states.mean(0))

        if len(texts) == 1:
            return [embed(texts[0])]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return list(pool.map(embed, texts))


def _files_in(folder: Path) -> tuple[Path, Path]:
    model = next((folder / name for name in _MODEL_FILES if (folder / name).is_file()), None)
    if model is None or not (folder / "tokenizer.json").is_file():
        message = 'has no tokenizer.json and model.onnx; name a model\'s folder, or "default"'
        raise EmbedderError.of("embedder", message, str(folder))
    return folder / "tokenizer.json", model


def _pools_first_token(folder: Path) -> bool:
    """As sentence-transformers records it."""
    config = folder / "1_Pooling/config.json"
    return config.is_file() and bool(json.loads(config.read_bytes()).get("pooling_mode_cls_token"))


def _name_of(model: Path) -> str:
    """By content, so that a folder can move, and a copy of the default model is the default model."""
    with model.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return hub.MODEL if digest == hub.SHA256 else f"onnx:{digest[:16]}"


@lru_cache(maxsize=4)
def _load(files: tuple[Path, Path] | None) -> tuple[Any, Any]:
    with needing("embed"):
        import onnxruntime
        import tokenizers
    vocabulary, model = files or hub.default_files()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary))
        session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Neither library has a base class for its errors.
        message = f"the model in {vocabulary.parent} does not load ({error}); delete it and fetch it again"
        raise EmbedderError.of("embedder", message) from error
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(MAX_TOKENS)
    return tokenizer.compile(), session
