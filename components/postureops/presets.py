"""From a preset's name and a user's changes to a model's settings, without importing torch."""

from collections.abc import Mapping
from typing import Any

from postureops.errors import InputError
from postureops.posture import settings as posture
from postureops.quality import settings as quality
from postureops.settings_parser import override

ModelSettings = posture.PostureSettings | quality.QualitySettings

_PRESETS: dict[str, Mapping[str, ModelSettings]] = {
    "posture": posture.PRESETS,
    "quality": quality.PRESETS,
}


def build_settings(kind: str, values: Mapping[str, Any]) -> ModelSettings:
    """`values` may name a `preset`; the rest of it changes that preset."""
    if kind not in _PRESETS:
        raise InputError(f"the model must be 'posture' or 'quality', not {kind!r}")
    changes = dict(values)
    preset = str(changes.pop("preset", "default"))
    if preset not in _PRESETS[kind]:
        raise InputError(f"{kind}.preset must be 'default' or 'paper', not {preset!r}")
    return override(_PRESETS[kind][preset], changes, kind)
