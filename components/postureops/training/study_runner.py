"""A study on a workspace's data, as nested MLflow runs and one report. Sealed people stay out."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from postureops import parallel, progress
from postureops.errors import InputError
from postureops.evaluation.splits import FOLDS, find_units
from postureops.files import write_atomically
from postureops.ledger.store import Entry
from postureops.registry.mlflow_migration import open_registry
from postureops.reports.page import Section, render_page
from postureops.studies.catalogue import STUDIES
from postureops.studies.design import Arm, Trial
from postureops.studies.trials import run_trial
from postureops.training.plan import plan_retrain
from postureops.training.table import load_training_table, measure_plan
from postureops.workspace.folder import Workspace


class Studying:
    def __init__(
        self,
        space: Workspace,
        name: str,
        seeds: int,
        dataset: str | None,
        changes: Mapping[str, Any] | None,
    ) -> None:
        self.space, self.name, self.study = space, name, STUDIES[name]
        kind = self.study.kind
        plans = plan_retrain(space, [kind], dataset, changes, promote=False)
        if not plans or plans[0].labels < plans[0].settings.gate.min_labels:
            raise InputError(f"{name} needs {kind} labels, and this workspace has too few")
        (plan,) = plans
        data = load_training_table(plan, measure_plan(plan))
        self.rows = data.get_learning_rows(~data.sealed)
        self.base = data.settings
        self.parameters = plan.describe()
        self.last = {
            key: value for key, value in (changes or {}).get(kind, {}).items() if key == "schedule"
        }
        first = FOLDS * plan.settings.seed % 2**31  # so that five in a row test on everybody
        self.seeds, self.skipped = range(first, first + seeds), list[str]()
        self.registry, self.trials = open_registry(space), list[Trial]()

    def start(self, flow_run: str) -> None:
        tags = {"flow": "study", "prefect_flow_run": flow_run}
        self.run_id = self.registry.start_run(self.study.kind, self.name, self.parameters, tags)
        self.planned = [(arm, seed) for arm in self.study.arms for seed in self.seeds]
        shards = (
            (self.study.kind, self.rows, *trial, self.base, self.last) for trial in self.planned
        )
        self.outcomes = parallel.spread(self.name, _try_trial, shards, len(self.planned))

    def run(self, arm: Arm, seed: int) -> None:
        """The next of the planned trials."""
        if isinstance(trial := next(self.outcomes), InputError):
            if seed == self.seeds[-1] and arm not in [done.arm for done in self.trials]:
                raise trial
            self.skipped.append(f"{arm.name}, seed {seed}: in that split, {trial}.")
            return
        parameters = {"dataset": self.parameters["dataset"], "seed": seed, **vars(arm)}
        tags = {"flow": "study", "mlflow.parentRunId": self.run_id}
        run_id = self.registry.start_run(
            self.study.kind, f"{arm.name}, seed {seed}", parameters, tags
        )
        self.trials.append(trial)
        self.registry.log(run_id, trial.metrics, pd.DataFrame(), {})
        self.registry.finish(run_id, {})

    def report(self) -> dict[str, Any]:
        study, simulated = self.study, self.space.simulated
        sections = [
            section for analyse in study.analyses for section in analyse(self.trials, simulated)
        ]
        sections += [Section("Trials that could not run", tuple(self.skipped))] * bool(self.skipped)
        units = find_units(self.rows)
        lead = (
            f"Study {self.name}, over {len(self.seeds)} seeds, on the {len(self.rows):,} "
            f"unsealed rows of dataset {self.parameters['dataset']}, "
            f"split by {units.level} ({units.codes.max() + 1:,}). MLflow run {self.run_id}."
        )
        page = render_page(study.question, lead, sections, simulated).encode()
        path = f"reports/studies/{'simulated-' * simulated}{self.name}.html"
        if study.shows_bodies:
            self.space.ledger.append(Entry("export", path, "written", {}))
        write_atomically(self.space.root / path, page)
        self.registry.log(
            self.run_id, {}, pd.DataFrame(), {} if study.shows_bodies else {"report.html": page}
        )
        self.registry.finish(self.run_id, {})
        tables = {
            s.title: json.loads(s.table.to_json(orient="records"))
            for s in sections
            if s.table is not None
        }
        return {
            "study": self.name,
            "report": path,
            "run_id": self.run_id,
            "simulated": simulated,
            "tables": tables,
        }


def _try_trial(*arguments: Any) -> Trial | InputError:
    try:
        with progress.renamed(None):
            return run_trial(*arguments)
    except InputError as error:
        return error
