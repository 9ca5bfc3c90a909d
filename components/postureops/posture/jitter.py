"""Augmentation: what another camera, pose tool or desk would do to the same pose."""

import math

import torch
from torch import Tensor, nn

from postureops.posture.settings import Jitter
from postureops.skeleton.joints import INDEX, JOINTS, REGIONS, get_opposite
from postureops.skeleton.normalise import normalise

_OPPOSITES = [INDEX[get_opposite(joint)] for joint in JOINTS]
_HIDDEN_TOGETHER = (
    REGIONS["lower body"],
    tuple(joint for joint in REGIONS["lower body"] if not joint.endswith("hip")),
    REGIONS["face"],
)


class Jitterer(nn.Module):
    opposites: Tensor
    regions: Tensor

    def __init__(self, settings: Jitter) -> None:
        super().__init__()
        self.settings = settings
        regions = [[joint in region for joint in JOINTS] for region in _HIDDEN_TOGETHER]
        self.register_buffer("opposites", torch.tensor(_OPPOSITES))
        self.register_buffer("regions", torch.tensor(regions).float())

    def mirror(self, joints: Tensor) -> Tensor:
        x, y = joints[:, self.opposites].unbind(-1)
        return torch.stack([-x, y], -1)

    def forward(self, joints: Tensor, symmetric: Tensor) -> Tensor:
        """Normalised joints (rows, 18, 2) in and out. Only `symmetric` rows may be mirrored."""
        settings, rows, device = self.settings, len(joints), joints.device
        flipped = symmetric & (torch.rand(rows, device=device) < settings.mirror)
        x, y = torch.where(flipped[:, None, None], self.mirror(joints), joints).unbind(-1)
        turn, stretch = torch.randn(2, rows, 1, device=device)
        turn, x = turn * math.radians(settings.rotation), x * (stretch * settings.stretch).exp()
        cos, sin = turn.cos(), turn.sin()
        joints = torch.stack([x * cos - y * sin, x * sin + y * cos], -1)
        joints = joints + settings.noise * torch.randn_like(joints)
        regions = torch.rand(rows, len(self.regions), device=device) < settings.region_dropout
        hidden = (regions.float() @ self.regions > 0) | (
            torch.rand_like(x) < settings.joint_dropout
        )
        return normalise(joints.masked_fill(hidden[..., None], torch.nan))

    def find_symmetric(self, joints: Tensor, truth: Tensor, classes: list[str]) -> Tensor:
        """(classes,): the classes whose mirror image is not another class, by name or by shape."""
        means = torch.stack([joints[truth == label].nanmean(0) for label in range(len(classes))])
        gaps = (self.mirror(means)[:, None] - means).square().nanmean((2, 3)).nan_to_num(torch.inf)
        sided = [any(side in name.lower() for side in ("left", "right")) for name in
                 (name.lower().replace("upright", "") for name in classes)]  # fmt: skip
        return (gaps.argmin(1).cpu() == torch.arange(len(classes))) & ~torch.tensor(sided)
