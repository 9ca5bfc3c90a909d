"""What each exercise should look like. The built-in targets are engineering defaults, not norms."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from postureops.settings_parser import Between, override
from postureops.vocabulary import Kind, fold_term

Tolerance = Annotated[float, Between(1e-6)]


@dataclass(frozen=True)
class Tolerances:
    """The fault at which an indicator reaches 0, in degrees or torso lengths."""

    spine: Tolerance = 40.0
    shoulder_elevation: Tolerance = 0.2
    shoulder_asymmetry: Tolerance = 15.0
    trunk_sway: Tolerance = 3.0
    pelvis_sway: Tolerance = 0.06
    pelvic_tilt: Tolerance = 10.0
    knee_offset: Tolerance = 0.25
    foot_offset: Tolerance = 0.4
    breathing_rate: Tolerance = 20.0


@dataclass(frozen=True)
class Profile:
    """Targets for the hold, or for each repetition's hardest point.

    Angles are degrees of flexion, so 0 is straight and extension is negative. A target that is not
    set is `STANDING`'s where the body stands still, and is not judged otherwise.
    """

    models: tuple[Kind, ...] = ("quality",)
    motion: Literal["auto", "hold", "repetitions"] = "auto"
    stance: Literal["two_legs", "one_leg"] = "two_legs"
    head_trunk: float | None = None
    trunk_thigh: float | None = None
    spine_bend: float | None = None
    ear_height: float | None = None  # above the shoulders, in torso lengths
    breaths: tuple[float, ...] = (6.0, 20.0)  # a minute
    tolerances: Tolerances = Tolerances()


STANDING = {"head_trunk": 0.0, "trunk_thigh": 0.0, "spine_bend": 0.0, "ear_height": 0.35}
PROFILES = {
    "neutral": Profile(),
    "spinal_extension": Profile(motion="hold", head_trunk=-10, trunk_thigh=-30, spine_bend=-15),
    "spinal_flexion": Profile(motion="hold", head_trunk=0, trunk_thigh=90, spine_bend=0),
    "unilateral_loading": Profile(motion="hold", head_trunk=0, trunk_thigh=15, spine_bend=0),
    "single_limb_balance": Profile(
        motion="hold", stance="one_leg", head_trunk=0, trunk_thigh=0, spine_bend=0
    ),
    "sitting": Profile(
        models=("posture",), motion="hold", head_trunk=0, trunk_thigh=90, spine_bend=0
    ),
}
_ALSO_CALLED = {
    "spinalflexionwithelongation": "spinalflexion",
    "singlelegbalance": "singlelimbbalance",
}


class Profiles:
    """The built-in profiles, with the user's changes and additions."""

    def __init__(self, changes: Mapping[str, Any] | None = None) -> None:
        self.by_name = {fold_term(name): profile for name, profile in PROFILES.items()}
        self._spellings = {fold_term(name): name for name in (*(changes or ()), *PROFILES)}
        for name, values in (changes or {}).items():
            self.by_name[_to_key(name)] = override(self.get(name), values, f"profiles.{name}")

    def get(self, exercise: object) -> Profile:
        """Return an exercise's profile, or for an unknown one, `neutral` for its tolerances."""
        return self.by_name.get(_to_key(str(exercise)), self.by_name["neutral"])

    def knows(self, exercise: str) -> bool:
        return _to_key(exercise) in self.by_name

    def is_neutral(self, exercise: str) -> bool:
        """Whether an exercise is plain standing, as a recording that names none may be."""
        return _to_key(exercise) in ("", "neutral")

    def describe_unknown(self, exercise: str) -> str:
        """Name an exercise that has no profile, and the one that it may be a misspelling of."""
        close = get_close_matches(_to_key(exercise), self._spellings, 1, 0.75)
        hint = f" (did you mean “{self._spellings[close[0]]}”?)" if close else ""
        return f"“{exercise}”{hint}"

    def list_unknown(self, exercises: Iterable[str]) -> list[str]:
        return [self.describe_unknown(name) for name in exercises if not self.knows(name)]


def _to_key(name: str) -> str:
    return _ALSO_CALLED.get(fold_term(name), fold_term(name))
