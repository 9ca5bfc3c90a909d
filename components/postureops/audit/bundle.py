"""One offline archive: cards, reports, the ledger under pseudonyms, and checksums."""

import hashlib
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from postureops.audit.verify import verify
from postureops.errors import InputError
from postureops.files import replacing
from postureops.identity.name_matching import Mentions, list_names
from postureops.ledger import chain, maintenance
from postureops.ledger.store import Entry
from postureops.registry.cards import make_card
from postureops.reports.page import Section, render_page
from postureops.workspace.folder import Workspace

# Of these kinds, only the listed facts leave. Of any kind that is in neither table, none does.
_PARTLY = {
    "person": ("sealed", "consent", "held", "listed", "into"),
    "source": (
        "sha256",
        "table",
        "format",
        "rows",
        "accepted",
        "quarantined",
        "unchanged",
        "corrections",
    ),
    "quarantine": ("source",),
    "account": ("roles",),
    "download": ("by", "format"),
    "rater": (),
    "recording": (),
}
_WHOLLY = (
    "workspace", "file", "dataset", "labels", "model", "promotion", "pause", "result", "item",
    "decision", "scoring", "method", "erasure", "drift",
)  # fmt: skip
_GUIDE = (
    "cards/ and reports/ hold each model's card and evaluation report.",
    (
        "ledger.jsonl has a line for each entry. People, raters and recordings are "
        "pseudonyms, and names, paths, notes and salts are left out; staff who "
        "controlled a model are named. It is still personal data."
    ),
    (
        "Each line's link is the SHA-256 of the JSON list of the previous link and its "
        f"{', '.join(chain.LASTING)}, as Python's json.dumps writes it, so the chain can be "
        "checked from this file. Payloads can be checked against their digests only in the "
        "workspace."
    ),
    (
        "verification.json is the outcome of `postureops audit verify` when this was "
        "made, and `sha256sum -c SHA256SUMS` checks the files."
    ),
)


def export_bundle(space: Workspace, path: Path) -> dict[str, Any]:
    if path.suffix.lower() != ".zip" or path.exists():
        raise InputError(f"{path}: name a .zip file that does not exist yet")
    with replacing(path) as partial, partial.open("w+b") as file:
        checked = write_bundle(space, file)
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        space.ledger.append(
            Entry("export", space.to_stored_path(path), "written", {"sha256": sha256})
        )
    return {"file": str(path), "sha256": sha256, "verified": checked["ok"], "head": checked["head"]}


def write_bundle(space: Workspace, file: IO[bytes]) -> dict[str, Any]:
    """Returns the verification that it holds."""
    checked, sums = verify(space), []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, parts in _list_files(space, checked):
            digest = hashlib.sha256()
            with bundle.open(name, "w", force_zip64=True) as member:
                for part in parts:
                    member.write(part)
                    digest.update(part)
            sums.append(f"{digest.hexdigest()}  {name}\n")
        bundle.writestr("SHA256SUMS", "".join(sums))
    return checked


def read_report(space: Workspace, model: Entry) -> bytes:
    """From reports/, or else MLflow's copy."""
    from postureops.registry.mlflow_migration import open_registry

    if (path := space.root / model["report"]).exists():
        return bytes(path.read_bytes())
    with open_registry(space).fetching(model["run_id"], "report.html") as copy:
        return copy.read_bytes()


def _list_files(space: Workspace, checked: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    verdict = "passed" if checked["ok"] else f"found {len(checked['problems']):,} problems"
    lead = (
        f"Workspace {space.id}, {space.now:%Y-%m-%d}. Verification "
        f"{verdict}. The ledger's head is {checked['head']}."
    )
    page = render_page("Audit bundle", lead, [Section("What it holds", _GUIDE)], space.simulated)
    yield "index.html", [page.encode()]
    names = Mentions(list_names(space.ledger.history("person")))
    for model in space.ledger.latest("model"):
        name = f"{model.key.replace('/', '-')}.html"
        yield f"cards/{name}", [make_card(space, model, names.redact).encode()]
        yield f"reports/{name}", [read_report(space, model)]
    yield (
        "verification.json",
        [json.dumps(checked, indent=1).replace(str(space.root), ".").encode()],
    )
    yield (
        "ledger.jsonl",
        map(_to_line, maintenance.read_rows(space.ledger, checked["checked"]["entries"])),
    )


def _to_line(row: Any) -> bytes:
    line, kind = {name: row[name] for name in (*chain.LASTING, "link")}, row["kind"]
    if row["payload"] is None:
        line["erased"] = True
    elif kind in _WHOLLY or kind in _PARTLY:
        facts = json.loads(row["payload"])
        line |= {name: row[name] for name in ("key", "person", "day")}
        line["payload"] = {name: facts[name] for name in _PARTLY.get(kind, facts) if name in facts}
    return f"{json.dumps(line)}\n".encode()
