"""Four well-known networks, in plain PyTorch."""

import torch
from torch import Tensor, nn


def _unit(
    inputs: int, outputs: int, kernel: int, act: nn.Module, stride: int = 1, groups: int = 1
) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), act)


class _Residual(nn.Module):
    def __init__(self, branch: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.branch, self.shortcut = branch, shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x) + self.shortcut(x)


def resnet18() -> nn.Module:
    """He et al., 2015."""
    layers, inputs = [_unit(3, 64, 7, nn.ReLU(), 2), nn.MaxPool2d(3, 2, 1)], 64
    for outputs in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = outputs // inputs
        first = _unit(inputs, outputs, 3, nn.ReLU(), stride)
        branch = nn.Sequential(first, _unit(outputs, outputs, 3, nn.Identity()))
        shortcut = _unit(inputs, outputs, 1, nn.Identity(), stride) if stride > 1 else None
        layers, inputs = [*layers, _Residual(branch, shortcut), nn.ReLU()], outputs
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000))


def mobilenet_v2() -> nn.Module:
    """Sandler et al., 2018."""
    layers, inputs = [_unit(3, 32, 3, nn.ReLU6(), 2)], 32
    stages = (16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for outputs, repeats, first_stride in stages:
        for stride in [first_stride] + [1] * (repeats - 1):
            wide = inputs if outputs == 16 else 6 * inputs
            branch = nn.Sequential(
                *([_unit(inputs, wide, 1, nn.ReLU6())] if wide > inputs else []),
                _unit(wide, wide, 3, nn.ReLU6(), stride, groups=wide),
                _unit(wide, outputs, 1, nn.Identity()),
            )
            layers.append(_Residual(branch) if inputs == outputs else branch)
            inputs = outputs
    head = _unit(320, 1280, 1, nn.ReLU6()), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    return nn.Sequential(*layers, *head, nn.Linear(1280, 1000))


def _rectified(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2), nn.ReLU())


class _Fire(nn.Module):
    def __init__(self, inputs: int, narrow: int) -> None:
        super().__init__()
        self.squeeze = _rectified(inputs, narrow, 1)
        self.expand = nn.ModuleList(_rectified(narrow, 4 * narrow, kernel) for kernel in (1, 3))

    def forward(self, x: Tensor) -> Tensor:
        x = self.squeeze(x)
        return torch.cat([branch(x) for branch in self.expand], 1)


def squeezenet() -> nn.Module:
    """Iandola et al., 2016, version 1.1."""
    pool = nn.MaxPool2d(3, 2, ceil_mode=True)
    return nn.Sequential(
        *(nn.Conv2d(3, 64, 3, 2), nn.ReLU(), pool, _Fire(64, 16), _Fire(128, 16)),
        *(pool, _Fire(128, 32), _Fire(256, 32)),
        *(pool, _Fire(256, 48), _Fire(384, 48), _Fire(384, 64), _Fire(512, 64)),
        *(_rectified(512, 1000, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten()),
    )


class TinyYoloV3(nn.Module):
    """Redmon and Farhadi, 2018, for 80 classes. Gives both grids, before boxes are decoded."""

    def __init__(self) -> None:
        super().__init__()

        def leaky(inputs: int, outputs: int, kernel: int = 3) -> nn.Module:
            return _unit(inputs, outputs, kernel, nn.LeakyReLU(0.1))

        pool = nn.MaxPool2d(2)
        self.early = nn.Sequential(
            *(leaky(3, 16), pool, leaky(16, 32), pool, leaky(32, 64), pool),
            *(leaky(64, 128), pool, leaky(128, 256)),
        )
        same_size_pool = nn.ReplicationPad2d((0, 1, 0, 1)), nn.MaxPool2d(2, 1)
        self.late = nn.Sequential(
            pool, leaky(256, 512), *same_size_pool, leaky(512, 1024), leaky(1024, 256, 1)
        )
        self.coarse = nn.Sequential(leaky(256, 512), nn.Conv2d(512, 255, 1))
        self.up = nn.Sequential(leaky(256, 128, 1), nn.Upsample(scale_factor=2))
        self.fine = nn.Sequential(leaky(384, 256), nn.Conv2d(256, 255, 1))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        late = self.late(early := self.early(image))
        return self.coarse(late), self.fine(torch.cat([self.up(late), early], 1))
