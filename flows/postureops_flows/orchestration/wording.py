"""Wording that pages and commands share."""

from collections.abc import Mapping
from typing import Any


def count(number: int, thing: str, things: str = "") -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


def tell_drift(found: Mapping[str, Any]) -> str:
    if all(signal["effect"] is None for signal in found["signals"]):
        return "has too little new data to tell of drift"
    return "has drifted" if found["drifted"] else "shows no drift"


def tell_promotion(outcome: Mapping[str, Any]) -> str:
    what = f"version {outcome['version']}" if outcome["promoted"] else "nothing"
    return f"{outcome['model']}: {what} is promoted."
