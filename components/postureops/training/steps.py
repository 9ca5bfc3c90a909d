"""One model's retrain: from a dataset version to a registered, and perhaps promoted, candidate."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import torch

from postureops import progress
from postureops.code_version import list_libraries
from postureops.errors import InputError
from postureops.evaluation.metrics import compute_metrics
from postureops.files import write_atomically
from postureops.ledger.store import Entry
from postureops.people.roster import get_attributes
from postureops.registry import champions, model_store
from postureops.registry.cards import write_card
from postureops.registry.mlflow_client import Registry
from postureops.registry.promotion import record_promotion
from postureops.reports.cards import summarise_data
from postureops.reports.evaluation import Evidence, list_sections, split_by_group
from postureops.reports.page import render_page
from postureops.reports.plots import draw_training
from postureops.skeleton.joints import JOINTS
from postureops.studies.design import Arm
from postureops.studies.trials import run_trial
from postureops.tables import get_codes, is_unbiased
from postureops.training.examination import examine
from postureops.training.plan import Outcome, Plan
from postureops.training.table import load_training_table, measure_plan
from postureops.vocabulary import ANSWER

_NEW, _KNOWN = "new people", "known people's latest days"


def promote_identical(plan: Plan, twin: Entry, registry: Registry) -> Outcome:
    plan.space.ledger.append(*record_promotion(twin))
    registry.mirror()
    return Outcome(
        plan.kind, twin["version"], True, twin["reasons"], twin["metrics"], twin["report"]
    )


class Retraining:
    def __init__(self, plan: Plan, registry: Registry, flow_run: str) -> None:
        self.plan, self.registry, self.flow_run = plan, registry, flow_run
        self.space, self.kind, self.answer = plan.space, plan.kind, ANSWER[plan.kind]
        self.postures = pd.DataFrame()
        self.metrics: dict[str, dict[str, float]] = {}

    def measure(self) -> None:
        self.postures = measure_plan(self.plan)

    def split(self) -> Outcome | None:
        """Load the version and set the sealed rows aside. Returns an outcome if it cannot go on."""
        plan, policy = self.plan, self.plan.settings.gate
        data = self.data = load_training_table(plan, self.postures)
        self.training = data.plan_training(plan)
        labelled = data.count_labels(data.usable)
        fair = data.count_labels(data.usable & is_unbiased(data.rows))
        too_few = plan.refuse_few(labelled, policy.min_labels, "measured rows with a label")
        what = "labels that were not picked for being hard"
        return too_few or plan.refuse_few(fair, policy.min_sealed_labels, what)

    @property
    def stages(self) -> Mapping[str, Callable[[], None]]:
        return {**self.training.stages, "gate": self.judge, "evaluate": self.evaluate}

    def start(self) -> None:
        self.parameters = self.plan.describe() | {
            "device": self.training.device.type,
            "threads": torch.get_num_threads(),
        }
        tags = {"flow": "retrain", "prefect_flow_run": self.flow_run}
        self.run_id = self.registry.start_run(
            self.kind, f"retrain {self.kind}", self.parameters, tags
        )

    def evaluate(self) -> None:
        self.metrics[_NEW] = compute_metrics(self.out, self.truth)
        rows = self.data.rows[self.judged]
        facts = get_attributes(self.space, rows["person"]).combine_first(
            rows.filter(["group", "exercise", "view"])
        )
        people = np.where(rows["person"].notna(), -1 - get_codes(rows, "person"), self.units)
        self.groups = split_by_group(self.out, self.truth, facts, people)
        if (
            self.kind == "quality"
            and self.plan.settings.gate.known_people
            and self.training.model.fitted.history
        ):
            # A second fit, which never saw those days. It informs, and decides nothing.
            rows = self.data.get_learning_rows(~self.data.sealed)
            arm = Arm(_KNOWN, protocol="temporal")
            with contextlib.suppress(InputError), progress.renamed("Testing on known people"):
                found = run_trial(
                    self.kind, rows, arm, self.plan.settings.seed, self.data.settings, {}
                ).metrics
                self.metrics[_KNOWN] = {
                    name: found[name] for name in self.metrics[_NEW] if name in found
                }

    def judge(self) -> None:
        found = examine(self.plan, self.data, self.training.model)
        self.judged, self.out, self.truth = found.judged, found.out, found.truth
        self.units, self.verdict = self.data.units.codes[self.judged], found.verdict
        if self.training.model.fitted.threshold < 0:
            self.verdict = self.verdict.add_notes(
                "No threshold meets abstention.tolerated_error, so it will queue everything."
            )

    def register(self) -> Outcome:
        plan, model, verdict = self.plan, self.training.model, self.verdict
        metrics = self.metrics[_NEW] | verdict.figures
        sha256 = model_store.keep_model(self.space, model)
        number, packaged = self.registry.register(
            self.kind, self.run_id, champions.get_folder(self.space, sha256)
        )
        report = self._log_evidence(number, metrics)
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
            "metrics": metrics,
            "report": report,
            "required_exercises": self.data.required_exercises,
            "libraries": list_libraries(),
            "package_sha256": packaged,
            "report_sha256": hashlib.sha256((self.space.root / report).read_bytes()).hexdigest(),
            "summary": self._summarise(),
            "groups": json.loads(self.groups.to_json(orient="records")),
            **asdict(model.fitted),
            **self.parameters,
        }
        entry = Entry(
            "model", f"{self.kind}/{number}", "held" if verdict.passed else "refused", facts
        )
        with self.space.ledger.writing() as transaction:
            hindrance = self._find_hindrance() if verdict.passed else ""
            promoted = verdict.passed and not hindrance
            transaction.add(entry, *(record_promotion(entry) if promoted else ()))
        write_card(self.space, entry)
        self.registry.finish(
            self.run_id,
            {
                "gate": "passed" if verdict.passed else "refused",
                "reasons": " ".join(verdict.reasons),
            },
        )
        self.registry.mirror()
        held = [f"It passed the gate, {hindrance}."] * bool(hindrance)
        return Outcome(self.kind, number, promoted, held + verdict.reasons, metrics, report)

    def _find_hindrance(self) -> str:
        if self.space.settings.promotion.approval:
            return "and waits for an engineer's approval"
        now, then = champions.get_champion(self.space, self.kind), self.plan.champion
        if (now and now.key) != (then and then.key):  # a move to another MLflow renews its entry
            return "but somebody has changed the champion meanwhile"
        return "" if self.plan.promote else "and --no-promote holds it back"

    def _summarise(self) -> dict[str, Any]:
        fitted = self.training.model.fitted
        rows = self.data.get_learning_rows(self.data.usable & ~self.data.sealed)
        rows = rows[rows[self.answer].notna()]
        inputs = getattr(fitted, "indicators", None) or [
            f"{joint}_x" for joint in JOINTS if joint != "neck"
        ]
        return summarise_data(rows, self.answer, inputs) | {"refusers": self.plan.refusers}

    def _log_evidence(self, number: int, metrics: dict[str, float]) -> str:
        """Log the figures, tables, plots and report, and return the report's path."""
        tables, simulated = self.training.tables, self.space.simulated
        plots = draw_training(tables, self.out, self.truth, simulated)
        provenance = {
            name: self.parameters[name]
            for name in ("dataset", "preset", "seed", "code_version", "device")
        }
        evidence = Evidence(
            self.verdict,
            self.out,
            self.truth,
            self.groups,
            self.metrics,
            tables,
            plots,
            provenance | {"MLflow run": self.run_id},
        )
        lead = f"It was calibrated on held-out {self.training.model.fitted.split}."
        page = render_page(
            f"The {self.kind} model, version {number}", lead, list_sections(evidence), simulated
        ).encode()
        files = {
            f"{name}.csv": table.to_csv(index=False).encode() for name, table in tables.items()
        }
        files |= {f"{name}.png": image for name, image in plots.items()}
        files |= {
            "report.html": page,
            "fitted.json": json.dumps(asdict(self.training.model.fitted), indent=1).encode(),
        }
        if "grid" in tables:
            chosen = tables["grid"].query("chosen").drop(columns="chosen").iloc[0]
            metrics = metrics | {f"grid_{name}": value for name, value in chosen.items()}
        self.registry.log(self.run_id, metrics, tables["curves"], files)
        path = f"reports/models/{'simulated-' * simulated}{self.kind}-{number}.html"
        write_atomically(self.space.root / path, page)
        return path
