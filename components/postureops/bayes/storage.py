"""A saved model: `model.json` beside `weights.safetensors`. Nothing is pickled."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from postureops.errors import InputError, IntegrityError
from postureops.files import write_atomically
from postureops.format_versions import VERSIONS, check_format

DESCRIPTION = "model.json"
WEIGHTS = "weights.safetensors"


def write_model(folder: Path, description: Mapping[str, Any], state: Mapping[str, Tensor]) -> None:
    weights = safetensors.torch.save({name: value.contiguous() for name, value in state.items()})
    header = {"format": VERSIONS["model"], "weights_sha256": hashlib.sha256(weights).hexdigest()}
    write_atomically(folder / WEIGHTS, weights)
    write_atomically(folder / DESCRIPTION, json.dumps({**header, **description}, indent=1).encode())


def read_model(folder: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        description = dict(json.loads((folder / DESCRIPTION).read_bytes()))
        weights = (folder / WEIGHTS).read_bytes()
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{folder} is not a saved postureops model: {error}") from None
    check_format("model", description.pop("format", None), folder)
    if hashlib.sha256(weights).hexdigest() != description.pop("weights_sha256", None):
        raise IntegrityError(f"{folder / WEIGHTS} has changed since the model was saved")
    return description, safetensors.torch.load(weights)
