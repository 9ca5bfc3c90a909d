"""Text cells as people type them."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.readers.numbers import EMPTY
from postureops.vocabulary import MAX_TEXT

SUMMARY = re.compile(
    r"(grand |class |group )?(totals?|sum|mean|average|avg|median)\W*", re.IGNORECASE
)

UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\u200b\ufeff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_NAMES = {"na", "nan", "nat"}
_NOT_EMPTY = {"person": _NAMES, "rater": _NAMES, "label": {"none"}}


def clean_text(cells: pd.Series) -> pd.Series:
    """Trimmed text, NaN where empty. The id 7.0 is `7`, and `Nat` may be somebody's name."""
    codes, values = pd.factorize(cells.astype("str"))
    texts = [
        " ".join(_CONTROL.sub(" ", UNSEEN.sub("", normalize("NFC", text))).split())
        for text in values
    ]
    texts = [re.sub(r"^(\d+)\.0$|^'(?=[=+@-])", r"\1", text) for text in texts]
    if (longest := max(map(len, texts), default=0)) > MAX_TEXT:
        raise InputError(f"a {cells.name} has {longest} characters, and the limit is {MAX_TEXT}")
    empty = set(EMPTY) - _NOT_EMPTY.get(str(cells.name), set())
    kept = np.array([*(None if text.lower() in empty else text for text in texts), None], object)
    return pd.Series(kept[codes], cells.index, dtype="str")
