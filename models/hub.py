"""Find a pretrained model: in a folder, in the cache, or on the Hugging Face hub."""

import contextlib
import functools
import logging
import threading
from pathlib import Path

from progsmith.common.activity import doing
from progsmith.common.errors import InputError
from progsmith.common.files import read_json

_MODEL_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
_TOKENIZERS = [["tokenizer.json"], ["vocab.txt"], ["vocab.json", "merges.txt"], ["*.model"]]


@functools.cache
def locate_model(name: str, setting: str, switch_off: str) -> Path:
    """Return the model's folder, downloading it if need be. This does not load torch."""
    if Path(name).is_dir():
        if not any(Path(name).rglob("*.safetensors")):
            raise InputError(f"{name}: no .safetensors weights, so not an embedding model")
        return Path(name)
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    for cached_only in (True, False):
        # The hub client raises errors of many unrelated kinds, and the advice is the same for all.
        with contextlib.suppress(Exception), doing(f"downloading the model {name}"):
            folder = snapshot_download(
                name,
                allow_patterns=_MODEL_FILES,
                ignore_patterns=_OTHER_RUNTIMES,
                local_files_only=cached_only,
            )
            if _is_whole(Path(folder)):
                return Path(folder)
    raise InputError(
        f"The model '{name}' is not downloaded yet, and could not be fetched from "
        "huggingface.co. Connect to the network once. A new run can also name a copy on disk with "
        f"--set {setting}=FOLDER, or do without it: --set {switch_off}"
    )


def _is_whole(folder: Path) -> bool:
    """The hub client takes a cache as it finds it, unless it has noted the model's files there."""
    configs = ["config.json"]
    if (folder / "modules.json").exists():
        parts = [part for part in read_json(folder / "modules.json") if part["path"]]
        configs += [f"{p['path']}/config.json" for p in parts if "Normalize" not in p["type"]]
    has_tokenizer = any(all(any(folder.glob(name)) for name in names) for names in _TOKENIZERS)
    has_weights = any(folder.glob("*.safetensors"))
    return has_weights and has_tokenizer and all((folder / name).exists() for name in configs)


def quieten_transformers() -> None:
    from tqdm import tqdm
    from transformers.utils import logging as transformers_logging

    tqdm.set_lock(threading.RLock())  # Its own lock is a semaphore, which a stopped worker leaks.
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    transformers_logging.set_verbosity_error()  # type: ignore[no-untyped-call]
