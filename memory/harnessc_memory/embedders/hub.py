"""The default model's one download."""

import os
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from time import monotonic

from harnessc_base.extras import needing
from harnessc_memory.errors import EmbedderError

MODEL, WIDTH = "Xenova/all-MiniLM-L6-v2", 384
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
SHA256 = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
# Seconds to wait for each. The small file goes first, and shows whether the hub answers at all.
FILES = {"tokenizer.json": 15, "onnx/model_quantized.onnx": 180}
RETRY_SECONDS = 300

_failures: list[tuple[float, str]] = []


def default_files() -> tuple[Path, Path]:
    with needing("embed"):
        from huggingface_hub import constants, try_to_load_from_cache
    cache = os.environ.get("HF_HUB_CACHE") or constants.HF_HUB_CACHE
    paths = [try_to_load_from_cache(MODEL, name, cache, REVISION) for name in FILES]
    if not all(isinstance(path, str) for path in paths):
        paths = [*_download(cache)]
    return Path(str(paths[0])), Path(str(paths[1]))


def _download(cache: str) -> list[str]:
    if not _failures or monotonic() - _failures[-1][0] > RETRY_SECONDS:
        print(f"Downloading the embedding model {MODEL} (23 MB) to {cache}, once.", file=sys.stderr)
        try:
            return [_fetch(name, cache).result(seconds) for name, seconds in FILES.items()]
        except Exception as error:  # The hub's client passes on the errors of its HTTP library.
            _failures[:] = [(monotonic(), type(error).__name__)]
    cause = f"{MODEL} cannot be downloaded ({_failures[-1][1]})"
    raise EmbedderError.of("embedder", f"{cause}; try again online, or name a folder that has the model")


def _fetch(name: str, cache: str) -> Future[str]:
    """In a thread that can be left behind, since the client retries for minutes on a network that drops packets."""
    from huggingface_hub import hf_hub_download

    result: Future[str] = Future()

    def fetch() -> None:
        try:
            result.set_result(hf_hub_download(MODEL, name, revision=REVISION, cache_dir=cache, token=False))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    return result
