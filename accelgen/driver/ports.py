"""Between a model's own inputs and outputs and the codes on the accelerator's streams."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .errors import AccelgenError
from .steps import Array, Step, apply


def _sizes(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape)) or "a single value"


def checked_frames(name: str, shape: tuple[int, ...], values: Any) -> Array:
    """The values of this input as a batch of frames of this shape."""
    values = np.asarray(values)
    if values.dtype.kind not in "biuf":
        raise AccelgenError(f'Input "{name}" holds {values.dtype} values. Give numbers.')
    if values.shape == shape:
        values = values[None]
    if values.shape[1:] != shape or not len(values):
        raise AccelgenError(
            f'Input "{name}" is {_sizes(values.shape)}, but the model takes frames of '
            f"{_sizes(shape)}. Give one frame of that size, or several along axis 0."
        )
    return values


@dataclass(frozen=True, eq=False)
class InputPort:
    name: str
    shape: tuple[int, ...]
    """Of one frame, as the model takes it."""
    steps: tuple[Step, ...]
    """From the model's units to codes of shape (frames, pixels, channels)."""

    def frames(self, values: Any) -> Array:
        """The values as a batch of frames, checked for size, type and units."""
        values = checked_frames(self.name, self.shape, values)
        least, most = float(values.min()), float(values.max())
        if np.isnan(most):
            raise AccelgenError(f'Input "{self.name}" holds NaN. Replace those values.')
        self._check_units(values, least, most)
        return values

    def encode(self, frames: Array) -> Array:
        return apply(self.steps, frames.astype(np.float64)).astype(np.int32)

    def _codes_of(self, value: float) -> Array:
        return self.encode(np.full((1, *self.shape), value))

    def _tells_apart(self, low: float, high: float, by: int = 0) -> bool:
        return bool((np.abs(self._codes_of(high) - self._codes_of(low)) > by).any())

    @cached_property
    def takes_bytes(self) -> bool:
        """Whether the quantizer resolves 0 to 255 and could hardly resolve 0 to 1."""
        return self._tells_apart(64, 255) and not self._tells_apart(0, 1, by=1)

    @cached_property
    def takes_fractions(self) -> bool:
        """Whether the quantizer covers about 0 to 1 and no more."""
        beyond = self._tells_apart(-1, 0) or self._tells_apart(4, 255)
        return self._tells_apart(0, 1) and not beyond

    def _check_units(self, values: Array, least: float, most: float) -> None:
        if least < 0 or most > 255:
            return
        if most > 32 and not self._tells_apart(8, 255):
            if 2 * np.count_nonzero(values > 8) > np.count_nonzero(values):
                raise AccelgenError(
                    f'Input "{self.name}" runs from {least:g} to {most:g}, far past where the '
                    "model saturates. It looks like 0 to 255 where the model takes 0 to 1: "
                    "divide it by 255, and normalise it as in training."
                )
        elif least < most <= 1 and self.takes_bytes and (values % 1).any():
            raise AccelgenError(
                f'Input "{self.name}" runs from {least:g} to {most:g}, which the model rounds '
                "away. It looks like 0 to 1 where the model takes 0 to 255: multiply it by 255."
            )


@dataclass(frozen=True, eq=False)
class OutputPort:
    steps: tuple[Step, ...]
    """From codes of shape (frames, pixels, channels) to the real values that they stand for."""
    names: tuple[str, ...]
    """The model's outputs that come from those values."""
    tails: tuple[tuple[Step, ...], ...]
    """For each, the model's last steps."""
    types: tuple[str, ...]

    def values(self, codes: Array) -> Array:
        return apply(self.steps, codes.astype(np.float64))

    def decode(self, codes: Array) -> dict[str, Array]:
        values = self.values(codes)
        outputs = zip(self.names, self.tails, self.types, strict=True)
        return {name: apply(tail, values).astype(kind, order="C") for name, tail, kind in outputs}
