"""What a site asks of its models: when they abstain, and what earns promotion."""

from dataclasses import dataclass

from postureops.settings_parser import Amount, Count, Share

UNSURE = "The model is unsure."
UNFAMILIAR = "This is unlike the data that the model learnt from."
TOO_LITTLE = "Too little was measured."
OUTDATED = "The model learnt from another release's measurements, and must be retrained."


@dataclass(frozen=True)
class Abstention:
    review_share: Share = 0.15
    tolerated_error: Amount | None = None
    threshold: Amount | None = None


@dataclass(frozen=True)
class Gate:
    min_labels: Count = 40
    min_sealed_labels: Count = 10
    cross_validate_under: Amount = 20  # sealed people
    over_trivial: Amount = 0.95
    over_champion: Amount = 1.05
    significance: Share = 0.05
    known_people: bool = True
