"""`postureops.toml`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from postureops.errors import InputError, naming
from postureops.evaluation.policy import Gate
from postureops.files import write_atomically
from postureops.formats import VERSIONS, check_format
from postureops.measures.profiles import Profiles
from postureops.overrides import Amount, Seed, Share, merge, override
from postureops.presets import ModelSettings, build_settings
from postureops.vocabulary import KINDS, Kind

TEMPLATE = f"""\
# postureops settings. The values shown after a # are the defaults.
format = {VERSIONS["settings"]}
# seed = 0

[data]
# assessment = "day"      # or "recording"; fixed by the first ingest
# date_order = "dmy"      # or "mdy"; unset, a file with unclear dates is refused
# remote = ""             # a DVC remote: a folder, or s3://bucket/path

[review]
# spot_checks = 0.02

[posture]
# preset = "default"      # or "paper"
# abstention.review_share = 0.15

[quality]
# preset = "default"      # or "paper"
# abstention.review_share = 0.15

# [profiles.squat]          # an exercise of your own
# trunk_thigh = 45

[services]
# ledger = ""             # a SQLAlchemy URL; empty keeps each inside .postureops/
# mlflow = ""             # an MLflow tracking URI
# prefect = ""            # a Prefect API URL
"""


@dataclass(frozen=True)
class Data:
    assessment: Literal["day", "recording"] = "day"
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    remote: str = ""
    required_exercises: tuple[str, ...] | None = None

    @property
    def by_recording(self) -> bool:
        return self.assessment == "recording"


@dataclass(frozen=True)
class Review:
    spot_checks: Share = 0.02
    smoothing_seconds: Amount = 1.0


@dataclass(frozen=True)
class Services:
    ledger: str = ""
    mlflow: str = ""
    prefect: str = ""


@dataclass(frozen=True)
class Settings:
    format: int = VERSIONS["settings"]
    seed: Seed = 0
    data: Data = field(default_factory=Data)
    review: Review = field(default_factory=Review)
    gate: Gate = field(default_factory=Gate)
    services: Services = field(default_factory=Services)
    posture: dict[str, Any] = field(default_factory=dict)
    quality: dict[str, Any] = field(default_factory=dict)

    profiles: dict[str, Any] = field(default_factory=dict)

    def build_profiles(self) -> Profiles:
        return Profiles(self.profiles)

    def for_model(self, kind: Kind) -> ModelSettings:
        return build_settings(kind, getattr(self, kind))

    @property
    def indicators(self) -> tuple[str, ...]:
        return tuple(self.quality.get("indicators", ()))


def read_settings(path: Path, changes: Mapping[str, Any] | None = None) -> Settings:
    """The file's settings, then `changes` for this run alone."""
    with naming(path):
        try:
            values = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"it is not TOML in UTF-8: {error}") from None
        check_format("settings", values.get("format", VERSIONS["settings"]), "it")
        settings = _check(values)
    return _check(merge(values, changes)) if changes else settings


def write_setting(path: Path, section: str, name: str, value: object) -> None:
    """Change one value, and keep the user's comments and layout."""
    import tomlkit

    document = tomlkit.parse(path.read_text("utf-8-sig"))
    document.setdefault(section, {})[name] = value
    write_atomically(path, tomlkit.dumps(document).encode())


def _check(values: Mapping[str, Any]) -> Settings:
    settings = override(Settings(), values)
    for kind in KINDS:
        settings.for_model(kind)
    settings.build_profiles()
    return settings
