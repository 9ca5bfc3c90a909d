"""`postureops.toml`."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from tzlocal import get_localzone

from postureops.errors import InputError, naming
from postureops.evaluation.policy import Gate
from postureops.files import write_atomically
from postureops.format_versions import VERSIONS, check_format
from postureops.measures.profiles import Profiles
from postureops.presets import ModelSettings, build_settings
from postureops.readers.options import ReadOptions
from postureops.settings_parser import Amount, Between, Count, Seed, Share, merge, override
from postureops.vocabulary import KINDS, Kind

TEMPLATE = f"""\
# postureops settings. The values shown after a # are the defaults.
format = {VERSIONS["settings"]}
# seed = 0
# timezone = ""           # such as "Europe/Lisbon"; empty takes the machine's

[data]
# assessment = "day"      # or "recording"; fixed by the first ingest
# date_order = "dmy"      # or "mdy"; unset, a file with unclear dates is refused
# remote = ""             # a DVC remote: a folder, or s3://bucket/path

[review]
# spot_checks = 0.02
# daily_items = 40        # for each instructor
# second_opinions = 0.1
# clip_days = 14          # how long instructors can watch a video; 0 keeps none

[inbox]
# pattern = "{{person}}/{{date}}/{{exercise}}.mp4"  # an example; any option of `ingest` fits

[daily]
# at = "18:00"
# retrain = true          # on drift, or after retrain_labels new labels
# retrain_labels = 50

[promotion]
# approval = false        # true holds a candidate that passes until an engineer approves

[web]
# port = 8000
# url = ""                # the https address that users type, where a proxy serves the app

[messages]
# smtp = ""               # smtp://user@host:587; the password is POSTUREOPS_SMTP_PASSWORD
# sender = ""

[posture]
# preset = "default"      # or "paper"
# abstention.review_share = 0.15

[quality]
# preset = "default"      # or "paper"
# abstention.review_share = 0.15

[services]
# ledger = ""             # a SQLAlchemy URL; empty keeps each inside .postureops/
# mlflow = ""             # an MLflow tracking URI
# prefect = ""            # a Prefect API URL
# dask = ""               # a Dask scheduler, as in tcp://host:8786

# [profiles.squat]          # an exercise of your own
# trunk_thigh = 100       # at the hardest point
"""
# So that one workspace serves on several hosts, and secrets stay out of its file.
_FROM_ENVIRONMENT = {
    "POSTUREOPS_LEDGER": ("services", "ledger"),
    "POSTUREOPS_MLFLOW": ("services", "mlflow"),
    "POSTUREOPS_DASK": ("services", "dask"),
    "POSTUREOPS_REMOTE": ("data", "remote"),
    "POSTUREOPS_WEB_HOST": ("web", "host"),
    "POSTUREOPS_WEB_URL": ("web", "url"),
    "POSTUREOPS_RETRAIN_DEPLOYMENT": ("daily", "retrain_deployment"),
}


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
    daily_items: Count = 40
    second_opinions: Share = 0.1
    clip_days: Annotated[float, Between(0, 3650)] = 14.0


@dataclass(frozen=True)
class Daily:
    at: str = "18:00"
    retrain: bool = True
    retrain_labels: Count = 50
    retrain_gap_days: Annotated[float, Between(0, 3650)] = 7.0
    retrain_deployment: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"([01]\d|2[0-3])(:[0-5]\d){1,2}", self.at):
            raise InputError(f"daily.at reads like 06:30, not {self.at!r}")


@dataclass(frozen=True)
class Drift:
    days: Annotated[int, Between(1, 3650)] = 7
    shift: Amount = 0.8  # Cohen's large effect
    rate: Amount = 0.5  # and his medium one


@dataclass(frozen=True)
class Promotion:
    approval: bool = False


@dataclass(frozen=True)
class Web:
    host: str = "127.0.0.1"
    port: Annotated[int, Between(0, 65535)] = 8000
    url: str = ""
    session_hours: Amount = 12.0
    upload_gigabytes: Amount = 50.0

    def __post_init__(self) -> None:
        if self.url and not re.fullmatch(r"https?://[\w.:\[\]-]+/?", self.url):
            raise InputError(f"web.url reads like https://posture.example.org, not {self.url!r}")

    @property
    def address(self) -> str:
        return self.url.rstrip("/") or f"http://127.0.0.1:{self.port}"


@dataclass(frozen=True)
class Messages:
    smtp: str = ""
    sender: str = ""


@dataclass(frozen=True)
class Services:
    ledger: str = ""
    mlflow: str = ""
    prefect: str = ""
    dask: str = ""


@dataclass(frozen=True)
class Settings:
    format: int = VERSIONS["settings"]
    seed: Seed = 0
    timezone: str = ""
    data: Data = field(default_factory=Data)
    review: Review = field(default_factory=Review)
    gate: Gate = field(default_factory=Gate)
    inbox: ReadOptions = field(default_factory=ReadOptions)
    daily: Daily = field(default_factory=Daily)
    drift: Drift = field(default_factory=Drift)
    promotion: Promotion = field(default_factory=Promotion)
    web: Web = field(default_factory=Web)
    messages: Messages = field(default_factory=Messages)
    services: Services = field(default_factory=Services)
    posture: dict[str, Any] = field(default_factory=dict)
    quality: dict[str, Any] = field(default_factory=dict)

    profiles: dict[str, Any] = field(default_factory=dict)

    @property
    def zone(self) -> ZoneInfo:
        try:
            return ZoneInfo(self.timezone) if self.timezone else get_localzone()
        except (KeyError, ValueError, OSError):
            raise InputError(f"timezone reads like Europe/Lisbon, not {self.timezone!r}") from None

    def build_profiles(self) -> Profiles:
        return Profiles(self.profiles)

    def for_model(self, kind: Kind) -> ModelSettings:
        return build_settings(kind, getattr(self, kind))

    @property
    def indicators(self) -> tuple[str, ...]:
        return tuple(self.quality.get("indicators", ()))


def read_settings(path: Path, changes: Mapping[str, Any] | None = None) -> Settings:
    """The file's settings, then the environment's, then `changes` for this run alone."""
    with naming(path):
        try:
            values = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"it is not TOML in UTF-8: {error}") from None
        check_format("settings", values.get("format", VERSIONS["settings"]), "it")
        for variable, (section, name) in _FROM_ENVIRONMENT.items():
            values = merge(
                values, {section: {name: os.environ[variable]}} if os.environ.get(variable) else {}
            )
        settings = _check(values)
    return _check(merge(values, changes)) if changes else settings


def gather_changes(
    preset: str | None, seed: int | None, others: Mapping[str, Any]
) -> dict[str, Any]:
    chosen: dict[str, Any] = {kind: {"preset": preset} for kind in KINDS if preset}
    return merge(chosen | ({} if seed is None else {"seed": seed}), others)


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
    _ = settings.zone
    return settings
