"""What each exercise should look like. The built-in targets are engineering defaults, not norms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from postureops.overrides import Between, override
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
    """Angles are degrees of flexion, so 0 is straight and extension is negative."""

    models: tuple[Kind, ...] = ("quality",)
    motion: Literal["auto", "hold", "repetitions"] = "auto"
    stance: Literal["two_legs", "one_leg"] = "two_legs"
    head_trunk: float = 0.0
    trunk_thigh: float = 0.0
    spine_bend: float = 0.0
    ear_height: float = 0.35  # above the shoulders, in torso lengths
    breaths: tuple[float, ...] = (6.0, 20.0)  # a minute
    tolerances: Tolerances = Tolerances()


PROFILES = {
    "neutral": Profile(),
    "spinal_extension": Profile(motion="hold", head_trunk=-10, trunk_thigh=-30, spine_bend=-15),
    "spinal_flexion": Profile(motion="hold", trunk_thigh=90),
    "unilateral_loading": Profile(motion="hold", trunk_thigh=15),
    "single_limb_balance": Profile(motion="hold", stance="one_leg"),
    "sitting": Profile(models=("posture",), trunk_thigh=90),
}
_ALSO_CALLED = {
    "spinalflexionwithelongation": "spinalflexion",
    "singlelegbalance": "singlelimbbalance",
}


class Profiles:
    """The built-in profiles with the user's changes. An unknown exercise is held to `neutral`."""

    def __init__(self, changes: Mapping[str, Any] | None = None) -> None:
        self.by_name = {fold_term(name): profile for name, profile in PROFILES.items()}
        for name, values in (changes or {}).items():
            self.by_name[_to_key(name)] = override(self.get(name), values, f"profiles.{name}")

    def get(self, exercise: object) -> Profile:
        return self.by_name.get(_to_key(str(exercise)), self.by_name["neutral"])


def _to_key(name: str) -> str:
    return _ALSO_CALLED.get(fold_term(name), fold_term(name))
