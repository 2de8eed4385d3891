"""Find a pretrained model: in a folder, in the cache, or on the Hugging Face hub."""

import contextlib
import functools
import logging
import threading
from pathlib import Path

from progsmith.common.activity import doing
from progsmith.common.errors import InputError

_MODEL_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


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
            if any(Path(folder).glob("*.safetensors")):
                return Path(folder)
    raise InputError(
        f"The model '{name}' is not downloaded yet, and could not be fetched from "
        "huggingface.co. Connect to the network once, or name a copy on disk with "
        f"--set {setting}=FOLDER, or do without it: --set {switch_off}"
    )


def quieten_transformers() -> None:
    from tqdm import tqdm
    from transformers.utils import logging as transformers_logging

    tqdm.set_lock(threading.RLock())  # Its own lock is a semaphore, which a stopped worker leaks.
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    transformers_logging.set_verbosity_error()  # type: ignore[no-untyped-call]
