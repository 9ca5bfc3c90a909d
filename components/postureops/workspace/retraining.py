"""One model's retrain: from a dataset version to a registered, and perhaps promoted, candidate."""

import json
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from importlib.metadata import version as get_library_version
from pathlib import Path
from typing import Any

import pandas as pd

from postureops.bayes.loop import pick_device
from postureops.bayes.model import Model
from postureops.errors import InputError
from postureops.evaluation import gate, metrics
from postureops.models import plan_training
from postureops.quality.settings import QualitySettings
from postureops.reports.plots import draw_training
from postureops.tables import is_unbiased
from postureops.vocabulary import ANSWER
from postureops.workspace import champions, serving, store, uses
from postureops.workspace.assessments import build_keypoints
from postureops.workspace.decisions import complete
from postureops.workspace.features import measure_postures
from postureops.workspace.ledger import Entry
from postureops.workspace.quality_table import load_quality
from postureops.workspace.registry import Registry
from postureops.workspace.retrain_plan import Outcome, Plan
from postureops.workspace.rows import PROVENANCE, SEALING, select_for
from postureops.workspace.sealing import find_sealed

_LIBRARIES = ("numpy", "pandas", "scipy", "torch")


def record_promotion(model: Entry) -> list[Entry]:
    """The entries that make a version champion; `Registry.mirror` then moves the alias."""
    facts = {
        "version": model["version"],
        "by": "gate",
        "signed_in": False,
        "reason": " ".join(model["reasons"]),
    }
    return [model.become("promoted"), Entry("promotion", model["model"], "recorded", facts)]


def promote_twin(plan: Plan, twin: Entry, registry: Registry) -> Outcome:
    plan.space.ledger.append(*record_promotion(twin))
    registry.mirror()
    return Outcome(plan.kind, twin["version"], True, twin["reasons"], twin["metrics"])


class Retraining:
    def __init__(self, plan: Plan, registry: Registry, flow_run: str) -> None:
        self.plan, self.registry, self.flow_run = plan, registry, flow_run
        self.space, self.kind, self.answer = plan.space, plan.kind, ANSWER[plan.kind]
        self.postures, self.required = pd.DataFrame(), list[str]()

    def measure(self) -> None:
        self.postures = measure_postures(self.space, self.plan.files, self.plan.profiles)

    def split(self) -> Outcome | None:
        """Load the version and set the sealed rows aside. Returns an outcome if it cannot go on."""
        plan, policy, settings = (
            self.plan,
            self.plan.settings.gate,
            self.plan.settings.for_model(self.kind),
        )
        decisions = complete(
            store.read_files(self.space, uses.select(plan.files, f"{self.kind}_decisions"))
        )
        if all(file["table"].endswith("decisions") for file in plan.files):
            return plan.refuse_few(0, policy.min_labels, "labels")
        if isinstance(settings, QualitySettings):
            quality = load_quality(self.space, plan.files, decisions, self.postures, plan.settings)
            settings = replace(settings, indicators=tuple(quality.indicators))
            self.required = quality.find_required(plan.settings, quality.table["score"].notna())
            # An incomplete day keeps its score as history, but teaches and proves nothing.
            complete_days = quality.list_lacking(self.required) == ""
            table, inputs = quality.table, quality.table.columns.intersection(quality.indicators)
            table.loc[~complete_days, inputs] = float("nan")
            measured = table["score"].notna() & table[inputs].notna().any(axis=1)
        else:
            rows = store.read_files(self.space, uses.select(plan.files, "keypoints"))
            table = select_for(build_keypoints(rows, decisions), "posture", plan.profiles)
            measured = table["label"].notna()
        self.sealed, self.units = find_sealed(table)
        self.judged = self.sealed & measured.to_numpy() & is_unbiased(table)
        self.table = table.drop(columns=[*PROVENANCE, *SEALING])
        self.learnt = self.table[~self.sealed & measured]
        self.training = plan_training(self.table[~self.sealed], settings, plan.settings.seed)
        what = f"unbiased labels on sealed {self.units.level}"
        too_few = plan.refuse_few(
            int(measured.sum()), policy.min_labels, "measured rows with a label"
        )
        return too_few or plan.refuse_few(int(self.judged.sum()), policy.min_sealed_labels, what)

    @property
    def stages(self) -> Mapping[str, Callable[[], None]]:
        return {**self.training.stages, "evaluate": self.evaluate, "gate": self.judge}

    def start(self) -> None:
        plan = self.plan
        tags = {
            "flow": "retrain",
            "prefect_flow_run": self.flow_run,
            "simulated": str(self.space.simulated),
        }
        self.device = pick_device(plan.settings.for_model(self.kind).schedule).type
        parameters = plan.describe() | {"device": self.device}
        self.run_id = self.registry.start_run(self.kind, plan.version["hash"], parameters, tags)

    def evaluate(self) -> None:
        self.truth = self.table[self.answer][self.judged]
        self.out = self._predict(self.training.model)
        compute = (
            metrics.compute_class_metrics
            if self.kind == "posture"
            else metrics.compute_score_metrics
        )
        self.metrics = compute(self.out, self.truth)

    def judge(self) -> None:
        champion, policy = self.plan.champion, self.plan.settings.gate
        try:
            theirs = self._predict(serving.load_model(self.space, champion)) if champion else None
        except InputError:  # it reads none of today's indicators, so it sets no bar
            theirs = None
        trivial, units = (
            gate.predict_trivially(self.learnt[self.answer]),
            self.units.codes[self.judged],
        )
        verdict = gate.judge(self.out, theirs, trivial, self.truth, units, policy)
        sealed = f"{len(set(units))} sealed {self.units.level}"
        basis = f"Judged on {len(self.truth):,} labels from {sealed}."
        self.verdict = replace(verdict, reasons=[*verdict.reasons, basis])
        self.metrics |= verdict.figures

    def register(self) -> Outcome:
        plan, model, verdict = self.plan, self.training.model, self.verdict
        self._log_evidence()
        sha256 = serving.keep_model(self.space, model)
        number = self.registry.register(
            self.kind, self.run_id, champions.get_folder(self.space, sha256)
        )
        facts: dict[str, Any] = {
            "model": self.kind,
            "version": number,
            "name": champions.get_registered_name(self.space, self.kind),
            "sha256": sha256,
            "run_id": self.run_id,
            "flow_run": self.flow_run,
            "fingerprint": plan.fingerprint,
            "baseline": plan.champion and plan.champion["version"],
            "passed": verdict.passed,
            "reasons": verdict.reasons,
            "metrics": self.metrics,
            "required_exercises": self.required,
            "device": self.device,
            "libraries": {name: get_library_version(name) for name in _LIBRARIES},
            **asdict(model.fitted),
            **plan.describe(),
        }
        entry = Entry(
            "model", f"{self.kind}/{number}", "held" if verdict.passed else "refused", facts
        )
        promoted = verdict.passed and plan.promote
        self.space.ledger.append(entry, *(record_promotion(entry) if promoted else ()))
        self.registry.finish(
            self.run_id,
            {
                "gate": "passed" if verdict.passed else "refused",
                "reasons": " ".join(verdict.reasons),
            },
        )
        self.registry.mirror()
        held = ["It passed the gate, and --no-promote holds it back."] * (
            verdict.passed and not promoted
        )
        return Outcome(self.kind, number, promoted, held + verdict.reasons, self.metrics)

    def _predict(self, model: Model) -> pd.DataFrame:
        """Sealed people keep their own earlier scores as history, as they would in daily use."""
        rows = self.table[self.sealed] if self.kind == "posture" else self.table
        return model.predict(rows).loc[self.truth.index]

    def _log_evidence(self) -> None:
        tables, fitted = dict(self.training.tables), self.training.model.fitted
        if self.kind == "posture":
            tables["per_class"] = metrics.compute_per_class(
                self.out["label"], self.truth
            ).reset_index(names="class")
        with tempfile.TemporaryDirectory(dir=self.space.private) as scratch:
            folder = Path(scratch)
            for name, table in tables.items():
                table.to_csv(folder / f"{name}.csv", index=False)
            (folder / "fitted.json").write_text(json.dumps(asdict(fitted), indent=1))
            for name, image in draw_training(
                tables, self.out, self.truth, self.space.simulated
            ).items():
                (folder / f"{name}.png").write_bytes(image)
            figures = dict(self.metrics)
            if "grid" in tables:
                chosen = tables["grid"].query("chosen").drop(columns="chosen").iloc[0]
                figures |= {f"grid_{name}": value for name, value in chosen.items()}
            self.registry.log(self.run_id, figures, tables["curves"], folder)
