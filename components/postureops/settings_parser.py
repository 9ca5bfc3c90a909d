"""Apply users' values to frozen settings, checking each name, type and range."""

import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from postureops.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Between:
    low: float
    high: float = math.inf

    def __str__(self) -> str:
        return f"at least {self.low}" if self.high == math.inf else f"{self.low} to {self.high}"


Share = Annotated[float, Between(0, 1)]
Amount = Annotated[float, Between(0)]
Count = Annotated[int, Between(1, 10**7)]
Size = Annotated[int, Between(1, 2048)]
Seed = Annotated[int, Between(0, 2**32 - 1)]

_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def override(settings: T, values: Mapping[str, Any], path: str = "") -> T:
    """Return `settings` with `values` applied. Nested mappings reach nested settings."""
    changes = _convert_fields(type(settings), values, path, settings)
    return replace(settings, **changes)  # type: ignore[type-var]


def merge(base: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested mappings; `extra` wins."""
    merged = dict(base)
    for key, value in extra.items():
        both = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = merge(merged[key], value) if both else value
    return merged


def _convert_fields(kind: type, values: object, path: str, current: object) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise InputError(f"{path} is a table of settings, not {values!r}")
    hints = get_type_hints(kind, include_extras=True)
    converted = {}
    for name, value in values.items():
        where = f"{path}.{name}".lstrip(".")
        if name not in hints:
            choices = get_close_matches(name, hints, 2) or hints
            raise InputError(f"{where} is not a setting; try {', '.join(choices)}")
        converted[name] = _convert(hints[name], value, where, getattr(current, name, None))
    return converted


def _convert(hint: Any, value: Any, where: str, current: object = None) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if type(None) in arguments:
        return None if value is None else _convert(arguments[0], value, where)
    if origin is Annotated:
        value = _convert(arguments[0], value, where)
        return _require(arguments[1].low <= value <= arguments[1].high, arguments[1], value, where)
    if origin is Literal:
        return _require(value in arguments, " or ".join(map(repr, arguments)), value, where)
    if origin is tuple:
        _require(isinstance(value, list | tuple), "a list", value, where)
        return tuple(_convert(arguments[0], item, where) for item in value)
    if origin is dict:
        _require(isinstance(value, Mapping), "a table", value, where)
        if arguments[1] is Any:
            return dict(value)
        return {str(k): _convert(arguments[1], v, f"{where}.{k}") for k, v in value.items()}
    if isinstance(hint, type) and is_dataclass(hint):
        return override(current, value, where) if current else _build(hint, value, where)
    value = float(value) if hint is float and type(value) is int else value
    fits = isinstance(value, hint) and isinstance(value, bool) == (hint is bool)
    return _require(fits, _WORDS[hint], value, where)


def _build(kind: type, values: object, where: str) -> object:
    given = _convert_fields(kind, values, where, None)
    if lacking := [f.name for f in fields(kind) if f.default is MISSING and f.name not in given]:
        raise InputError(f"{where} lacks {', '.join(lacking)}")
    return kind(**given)


def _require(held: bool, wanted: object, value: T, where: str) -> T:
    if not held:
        raise InputError(f"{where} must be {wanted}, not {value!r}")
    return value
