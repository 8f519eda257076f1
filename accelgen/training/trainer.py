"""Takes steps of gradient descent on a network."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from accelgen.datasets.masks import UNLABELLED
from accelgen.datasets.scores import Tally
from accelgen.driver.tiling import Tiling
from accelgen.training.batches import Batches
from accelgen.training.examples import Examples
from accelgen.training.layers import WEIGHT_RMS, Network

_WARM_UP = 0.04
_FILTER_RATE, _OTHER_RATE, _RATED_STEPS = 0.006, 0.01, 700
"""For a stage of that many steps. The first is the share of its length that a filter moves by."""
_SETTLING_BATCHES = 64


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _with_background(logits: Tensor) -> Tensor:
    """A lone logit is the second class's, against a first of zero."""
    return functional.pad(logits, (0, 0, 0, 0, 1, 0)) if logits.shape[1] == 1 else logits


def _loss(logits: Tensor, truth: Tensor) -> Tensor:
    if truth.ndim == 1:
        return functional.cross_entropy(logits, truth, label_smoothing=0.05)
    # Cross-entropy, and Dice, which stands in for IoU and keeps small classes from being ignored.
    log_chances = _with_background(logits).contiguous().log_softmax(1)
    labelled = (truth != UNLABELLED)[:, None]
    true = truth[:, None] == torch.arange(log_chances.shape[1], device=truth.device)[:, None, None]
    entropy = -(log_chances * true).sum() / labelled.sum().clamp_min(1)
    found, true = log_chances[:, 1:].exp() * labelled, true[:, 1:]
    both, each = ((part).sum((0, 2, 3)) for part in (found * true, found + true))
    return entropy + 1 - ((2 * both + 1) / (each + 1)).mean()


class Trainer:
    """Muon trains the filters, in far fewer steps than Adam would. Adam trains the rest."""

    def __init__(self, network: Network, device: torch.device, rate: float) -> None:
        self.network = network.to(device, memory_format=torch.channels_last).train()
        self.device, self.rate, self.bfloat16 = device, rate, _has_bfloat16(device)
        network.normalise_filters()
        self.filters = [layer.conv.weight for layer in network.layers.values()]
        # Muon takes matrices. These share their memory with the filters.
        self.matrices = [_as_matrix(weight.data) for weight in self.filters]
        rest = [p for p in network.parameters() if all(p is not each for each in self.filters)]
        self.muon = torch.optim.Muon(self.matrices, weight_decay=0, adjust_lr_fn="match_rms_adamw")
        self.adam = torch.optim.Adam(rest, betas=(0.9, 0.99))

    def step(self, pictures: Tensor, truth: Tensor, taken: int, done: float) -> float:
        """The steps ``taken`` are this share of the stage, from 0 to 1. Returns the loss."""
        pace = self.rate * min(done / _WARM_UP + 0.02, 1 - done)
        # A long stage does better with short steps, and a short one needs long ones.
        pace *= min(_RATED_STEPS * done / taken, 10) ** (1 / 3) if taken else 1
        # PyTorch gives Muon's update an RMS of a fifth of its rate.
        self.muon.param_groups[0]["lr"] = pace * _FILTER_RATE * WEIGHT_RMS * 5
        self.adam.param_groups[0]["lr"] = pace * _OTHER_RATE
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            logits = self.network(pictures.to(self.device))
        loss = _loss(logits.float(), truth.to(self.device))
        self.network.zero_grad()
        loss.backward()
        for matrix, weight in zip(self.matrices, self.filters, strict=True):
            matrix.grad = _as_matrix(weight.grad.contiguous(memory_format=torch.channels_last))
        self.muon.step()
        self.adam.step()
        self.network.normalise_filters()
        return float(loss.item())

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name).state_dict() for name in ("network", "muon", "adam")}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in state.items():
            getattr(self, name).load_state_dict(part)

    def settle(self, batches: Batches, count: int = _SETTLING_BATCHES) -> None:
        """Takes batch norm's statistics afresh, over more batches than its running mean holds."""
        drawn = (batches.draw([index])[0] for index in range(count))
        torch.optim.swa_utils.update_bn(drawn, self.network, self.device)

    @torch.no_grad()
    def validate(self, examples: Examples) -> Tally:
        tally = Tally(len(examples.classes), examples.of_pixels)
        self.network.eval()
        for picture, truth in examples.validation:
            tiling = Tiling(picture.shape, examples.frame)
            frames = torch.tensor(tiling.cut(picture), device=self.device) / 255
            logits = torch.cat([self.network(part) for part in frames.split(8)])
            found = (_with_background(logits) if truth.ndim else logits).argmax(1).cpu().numpy()
            tally.add(tiling.stitch(found) if truth.ndim else found, np.atleast_1d(truth))
        self.network.train()
        return tally


def _as_matrix(filters: Tensor) -> Tensor:
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)
