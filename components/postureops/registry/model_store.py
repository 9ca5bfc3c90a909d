"""Keeping models by their hash, and loading only what the ledger recorded."""

import shutil

from postureops.bayes.model import Model
from postureops.ledger.store import Entry
from postureops.models import load
from postureops.registry.champions import check_folder, get_folder, hash_folder
from postureops.workspace.folder import Workspace


def keep_model(space: Workspace, model: Model) -> str:
    """Save a model under its hash, and return that."""
    draft = get_folder(space, "draft")
    shutil.rmtree(draft, ignore_errors=True)
    model.save(draft)
    sha256 = hash_folder(draft)
    folder = get_folder(space, sha256)
    if hash_folder(folder) != sha256:
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    shutil.rmtree(draft, ignore_errors=True)
    return sha256


def load_model(space: Workspace, version: Entry) -> Model:
    return load(check_folder(space, version))
