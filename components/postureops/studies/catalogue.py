"""Every study."""

from dataclasses import asdict

from postureops.posture.features import STREAMS
from postureops.studies import posture, quality
from postureops.studies.design import Arm, Study
from postureops.studies.summaries import compare
from postureops.studies.trials import BOOSTING

_CLASSES = compare("accuracy", "f1", "ece", "brier", "training_seconds", "parameters")
_SCORES = compare("rmse", "mae", "r2", "band_accuracy", "band_precision", "band_f1", "coverage")

_OURS, _LNNBI, _TREES = Arm("MSBN-SPose"), Arm("LNNBI"), Arm("gradient boosting", baseline=BOOSTING)
_NO_RULES = {"rules": ()}
_POINT = {
    **_NO_RULES,
    "rho": -20.0,
    "kl_weight": 0.0,
    "draws": 1,
    "mc_dropout": False,
    "fusion": "mean",
}
_ONE_STREAM = {"streams": ["whole body"]}
_MLP = _POINT | _ONE_STREAM | {"encoder": "dense"}
_CNN = {"encoder": "convolution", "channels": 48}
# The default schedule is tuned to LNNBI, so its rivals get a long one and keep their best.
_PATIENT = {"keep_best": True, "epochs": 20, "rate": 0.01, "min_steps": 300}
_SINGLE = {"members": 1, "small_table": 0, "steps": 6, "crowded_rate": 1.0, "schedule": _PATIENT}
_GRU = Arm("MC-dropout GRU", _SINGLE, "mc-gru")
_QUALITY_ARMS = (
    _LNNBI,
    Arm("LNNBI, as the baselines", _SINGLE | {"noise": "constant"}),
    Arm("LSTM", _SINGLE, "lstm"),
    _GRU,
    Arm("graph network", _SINGLE, "graph"),
    Arm("1D CNN", _SINGLE, "cnn"),
    _TREES,
)
_SHORT_PAPER = {"preset": "paper", "draws": 20, "schedule": {"max_steps": 2000}}
_STREAMS = list(STREAMS)

STUDIES = {
    "posture-baselines": Study(
        "posture",
        "Does MSBN-SPose beat plainer models that train in the same way?",
        (
            _OURS,
            Arm("MLP", _MLP),
            Arm("residual MLP", _POINT | _ONE_STREAM | {"encoder": "residual"}),
            Arm("single-branch CNN", _POINT | _ONE_STREAM | _CNN),
            Arm("multi-branch CNN", _POINT | _CNN),
            _TREES,
        ),
        (_CLASSES,),
    ),
    "posture-components": Study(
        "posture",
        "What does each component add?",
        (
            Arm("one plain branch", _POINT | _ONE_STREAM),
            Arm("+ Bayesian layers", _NO_RULES | _ONE_STREAM),
            Arm("+ five branches", _NO_RULES),
            Arm("+ rules"),
        ),
        (_CLASSES,),
    ),
    "posture-streams": Study(
        "posture",
        "What does each stream of features add?",
        (
            *(Arm(f"{stream} alone", _NO_RULES | {"streams": [stream]}) for stream in _STREAMS),
            *(
                Arm(f"all up to {_STREAMS[n]}", _NO_RULES | {"streams": _STREAMS[: n + 1]})
                for n in range(1, 5)
            ),
        ),
        (_CLASSES,),
    ),
    "posture-rules": Study(
        "posture", "How much do λ and the thresholds matter?", (_OURS,), (posture.vary_rules,)
    ),
    "posture-jitter": Study(
        "posture",
        "Does it bear another camera, pose tool or desk?",
        (Arm("augmented"), Arm("not augmented", {"jitter": asdict(posture.STILL)})),
        (posture.shake,),
    ),
    "posture-few-shot": Study(
        "posture",
        "How far do 20 rows of each class go?",
        (
            Arm("MSBN-SPose", shots=20),
            Arm("without rules", _NO_RULES, shots=20),
            Arm("MLP", _MLP, shots=20),
            Arm("gradient boosting", baseline=BOOSTING, shots=20),
        ),
        (_CLASSES,),
    ),
    "posture-failures": Study(
        "posture", "Where does it go wrong?", (_OURS,), (posture.show_failures,), shows_bodies=True
    ),
    "quality-baselines": Study(
        "quality", "Does LNNBI beat other sequence models?", _QUALITY_ARMS, (_SCORES,)
    ),
    "quality-cost": Study(
        "quality",
        "What does each model cost to train and to run?",
        _QUALITY_ARMS,
        (compare("training_seconds", "parameters", "row_milliseconds", "rmse"),),
    ),
    "quality-thresholds": Study(
        "quality",
        "Does rejecting by sigma help more than it does for MC dropout?",
        (_LNNBI, _GRU),
        (quality.reject,),
    ),
    "quality-uncertainty": Study(
        "quality",
        "Does sigma follow the error?",
        (
            Arm("LNNBI, per-row noise", {"noise": "per_row"}),
            Arm("LNNBI, constant noise", {"noise": "constant"}),
        ),
        (quality.relate_sigma,),
    ),
    "quality-step": Study(
        "quality",
        "How much does the Euler step matter in the paper's recipe, cut to 2,000 steps?",
        tuple(
            Arm(f"Δt = {step}", _SHORT_PAPER | {"euler_step": step})
            for step in (0.02, 0.05, 0.1, 0.2, 0.5)
        ),
        (compare("rmse", "band_accuracy", "band_precision", "band_f1", "best_step", "diverged"),),
    ),
    "quality-protocols": Study(
        "quality",
        "Are new people harder than known people's later days?",
        (
            Arm("mixed", protocol="mixed"),
            Arm("cross-subject"),
            Arm("temporal", protocol="temporal"),
        ),
        (_SCORES,),
    ),
    "quality-indicators": Study(
        "quality",
        "Which indicators go with the score, and which with the error?",
        (_LNNBI,),
        (quality.relate_indicators,),
    ),
}
