"""What is kept of videos and photos for a few days, outside DVC: the bodies, and a small copy."""

import json
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from postureops import parallel
from postureops.errors import InputError
from postureops.files import replacing, write_atomically
from postureops.ledger.store import Entry
from postureops.readers.limits import VIDEOS
from postureops.vocabulary import MEASUREMENT_VERSION
from postureops.workspace.folder import Workspace

if TYPE_CHECKING:
    from postureops.ingestion.sources import InputFile
    from postureops.readers.options import ReadOptions
    from postureops.readers.reading import Reading

_SIDE = 800  # pixels
_MAX_SENT_BYTES = 2**29
_GRACE_SECONDS = 24 * 3600  # a corrected or refused upload need not be looked through again


def get_clip(space: Workspace, source: Entry) -> Path | None:
    """The copy that instructors may watch, while its file is stored and its days last."""
    path = (
        _get_folder(space) / f"{source['sha256']}.{'jpg' if source['format'] == 'photo' else 'mp4'}"
    )
    return (
        path if source.state == "stored" and _is_recent(space, source) and path.exists() else None
    )


def read_footage(space: Workspace, sha256: str, path: Path, options: "ReadOptions") -> "Reading":
    """The bodies in a video or photo, found once."""
    import pandas as pd

    from postureops.readers.reading import Reading

    bodies = _get_folder(space) / f"{sha256}.parquet"
    rows = pd.read_parquet(bodies) if bodies.exists() else pd.DataFrame()
    if rows.attrs.pop("version", None) != MEASUREMENT_VERSION:
        _extract(path, bodies, options.pose_models, bool(space.settings.review.clip_days))
        rows = pd.read_parquet(bodies)
        del rows.attrs["version"]
    facts = json.loads(rows.attrs.pop("facts"))
    return Reading(rows=rows, **facts | {"image_size": tuple(facts["image_size"])})


def extract_on_cluster(space: Workspace, offers: list["InputFile"]) -> None:
    """Fill the cache. What is too large to send, or unreadable, is left to the reader."""
    folder, with_clip = _get_folder(space), bool(space.settings.review.clip_days)
    offers = [
        offer
        for offer in offers
        if offer.path.suffix.lower() in VIDEOS and offer.path.stat().st_size <= _MAX_SENT_BYTES
        if not (folder / f"{offer.sha256}.parquet").exists()
    ]
    shards = (
        (o.path.read_bytes(), o.path.suffix, o.options.pose_models, with_clip) for o in offers
    )
    for offer, made in zip(
        offers, parallel.spread("Finding bodies", _extract_bytes, shards, len(offers)), strict=True
    ):
        for suffix, content in sorted(made.items()):  # the bodies last, since they say it is done
            write_atomically(folder / f"{offer.sha256}{suffix}", content)


def _extract_bytes(
    video: bytes, suffix: str, pose_models: str | None, with_clip: bool
) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch, suppress(InputError):
        (path := Path(scratch, f"video{suffix}")).write_bytes(video)
        _extract(path, Path(scratch, "made.parquet"), pose_models, with_clip)
        return {made.suffix: made.read_bytes() for made in Path(scratch).glob("made.*")}
    return {}


def _extract(path: Path, bodies: Path, pose_models: str | None, with_clip: bool) -> None:
    """Write the bodies, and beside them the copy."""
    from postureops.readers.options import ReadOptions
    from postureops.readers.video import read_pictures

    reading = read_pictures(path, ReadOptions(pose_models=pose_models))
    if with_clip:
        _write_clip(path, bodies)
    facts = {name: value for name, value in vars(reading).items() if name != "rows"}
    reading.rows.attrs = {"facts": json.dumps(facts), "version": MEASUREMENT_VERSION}
    write_atomically(bodies, reading.rows.to_parquet())


def sweep_footage(space: Workspace, grace: float = _GRACE_SECONDS) -> None:
    """Delete what has had its days, and what belongs to no stored file."""
    if paths := list(_get_folder(space).glob("*")):
        stored = {entry["sha256"]: entry for entry in space.ledger.latest("source", "stored")}
        for path in paths:
            source, is_new = stored.get(path.stem), time.time() - path.stat().st_mtime < grace
            if not (_is_recent(space, source) if source else is_new):
                path.unlink(missing_ok=True)


def _get_folder(space: Workspace) -> Path:
    return space.private / "footage"


def _is_recent(space: Workspace, source: Entry) -> bool:
    age = datetime.now(UTC) - datetime.fromisoformat(source.first_at)
    return age < timedelta(space.settings.review.clip_days)


def _write_clip(path: Path, beside: Path) -> None:
    from postureops.readers.video import open_footage
    from postureops.vision.encoding import write_video
    from postureops.vision.pictures import shrink

    with open_footage(path) as footage:
        small = (replace(seen, image=shrink(seen.image, _SIDE)) for seen in footage.pictures)
        with replacing(beside.with_suffix(".jpg" if footage.seconds is None else ".mp4")) as copy:
            if footage.seconds is None:
                next(small).image.save(copy, "jpeg")
            else:
                write_video(copy, small, crf="28", g="15")  # frequent key frames, for scrubbing
