"""Run the checks as one Great Expectations suite."""

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.core.expect_column_values_to_be_between import (
    ExpectColumnValuesToBeBetween,
)

from postureops.errors import PostureopsError
from postureops.validation.checks import list_checks
from postureops.vocabulary import Table


def find_faults(table: Table, rows: pd.DataFrame, slot: list[str]) -> pd.Series:
    """The first cause for each bad row, under the row's index."""
    checks = {
        f"check {number}": check for number, check in enumerate(list_checks(table, rows, slot))
    }
    figures = pd.DataFrame({name: check.figures for name, check in checks.items()})
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("ingest").add_dataframe_asset(table)
    batch = asset.add_batch_definition_whole_dataframe("rows").get_batch({"dataframe": figures})
    wanted = [
        ExpectColumnValuesToBeBetween(column=name, min_value=check.low, max_value=check.high)
        for name, check in checks.items()
    ]
    outcome = batch.validate(gx.ExpectationSuite(table, wanted), result_format="COMPLETE")
    failed = {}
    for result in outcome.results:
        if not result.success and "unexpected_index_list" not in result.result:
            raise PostureopsError(f"validation broke: {result.exception_info}")
        if result.expectation_config:
            failed[result.expectation_config.kwargs["column"]] = result.result.get(
                "unexpected_index_list", []
            )
    causes: dict[int, str] = {}
    for name, check in checks.items():
        shown = check.figures if check.shown is None else check.shown
        for index, value in zip(failed[name], shown[failed[name]], strict=True):
            causes.setdefault(index, check.cause.format(value))
    return pd.Series(causes, dtype="str")
