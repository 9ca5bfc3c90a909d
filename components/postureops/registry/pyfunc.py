"""The model that MLflow loads. It is logged as this file, so nothing is pickled."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

import postureops


class Postureops(PythonModel):
    _skip_type_hint_validation = True

    def load_context(self, context: PythonModelContext) -> None:
        self.model = postureops.load(context.artifacts["model"])

    # MLflow reads a type hint on the input as a schema, and any table is welcome here.
    def predict(self, context: Any, model_input, params: Any = None):  # type: ignore[no-untyped-def]
        return self.model.predict(model_input)


set_model(Postureops())
