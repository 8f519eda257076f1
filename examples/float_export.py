"""Writes a PyTorch network as the float ONNX file that `quantize` starts from."""

import warnings
from pathlib import Path

import torch


def export(network: torch.nn.Module, frame: tuple[int, ...], path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    example = (torch.zeros(1, *frame),)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network.eval(), example, path, input_names=["image"], dynamo=False)
    return path
