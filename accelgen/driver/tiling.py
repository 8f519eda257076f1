"""Cuts a picture of any size into the frames that a network takes, and stitches what it gives."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from .errors import AccelgenError
from .steps import Array

_MOST_COLOURS = 4


def channels_are_last(frame_shape: tuple[int, ...]) -> bool:
    return len(frame_shape) == 3 and frame_shape[2] <= _MOST_COLOURS < frame_shape[0]


def _spans(length: int, tile: int, overlap: int) -> list[tuple[int, int, int]]:
    """Along one axis: where each tile starts, and the stretch that it is the nearest tile to."""
    starts = [*range(0, length - tile, tile - overlap), max(length - tile, 0)]
    seams = [0, *((a + tile + b) // 2 for a, b in pairwise(starts)), length]
    return list(zip(starts, seams, seams[1:], strict=False))


@dataclass(frozen=True)
class Tiling:
    """Tiles overlap, since a network sees least near its edges. Pictures, frames and outputs are
    all in the model's own layout."""

    picture_shape: tuple[int, ...]
    frame_shape: tuple[int, ...]
    overlap: int | None = None
    """In pixels; by default a quarter of a tile."""

    def __post_init__(self) -> None:
        picture, frame = self.picture_shape, self.frame_shape
        channels = 2 if channels_are_last(frame) else 0
        if len(frame) != 3 or len(picture) != 3 or picture[channels] != frame[channels]:
            raise AccelgenError(
                f"A picture of shape {list(picture)} cannot be cut into frames of {list(frame)}. "
                "Give one picture, with the model's channels and in its layout."
            )
        if not 0 <= (self.overlap or 0) < min(self._size(frame)):
            raise AccelgenError(
                f"An overlap of {self.overlap} does not fit tiles of {list(self._size(frame))} "
                "pixels. Give 0 or more, and less than a tile."
            )

    def _size(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[:2] if channels_are_last(self.frame_shape) else shape[-2:]

    def _planes(self, array: Array) -> Array:
        """A view of a picture with its rows and columns last."""
        last = channels_are_last(self.frame_shape) and array.ndim == 3
        return array.transpose(2, 0, 1) if last else array

    @property
    def _tiles(self) -> list[tuple[tuple[int, int, int], ...]]:
        axes = zip(self._size(self.picture_shape), self._size(self.frame_shape), strict=True)
        overlap = self.overlap
        return list(
            product(*(_spans(n, t, t // 4 if overlap is None else overlap) for n, t in axes))
        )

    def __len__(self) -> int:
        return len(self._tiles)

    def cut(self, picture: Array) -> Array:
        """The frames. A picture that is smaller than one is mirrored to fill it."""
        planes, (rows, cols) = self._planes(picture), self._size(self.frame_shape)
        frames = np.empty((len(self), *self.frame_shape), picture.dtype)
        for frame, ((top, *_), (left, *_)) in zip(frames, self._tiles, strict=True):
            part = planes[:, top : top + rows, left : left + cols]
            lacking = (0, 0), (0, rows - part.shape[1]), (0, cols - part.shape[2])
            self._planes(frame)[:] = np.pad(part, lacking, "symmetric")
        return frames

    def stitch(self, outputs: Array) -> Array:
        """One output for the whole picture, from an output for each frame."""
        tile, given = self._size(self.frame_shape), self._size(outputs.shape[1:])
        if outputs.ndim not in (3, 4) or given[0] % tile[0] or given[1] % tile[1]:
            raise AccelgenError(
                f"Outputs of shape {list(outputs.shape[1:])} cannot be stitched, as they do not "
                f"cover a tile of {list(tile)} pixels. Resize the picture to the model's input."
            )
        zoom = given[0] // tile[0], given[1] // tile[1]
        size = [n * z for n, z in zip(self._size(self.picture_shape), zoom, strict=True)]
        last = channels_are_last(self.frame_shape)
        shape = (*size, *outputs.shape[3:]) if last else (*outputs.shape[1:-2], *size)
        whole = np.empty(shape, outputs.dtype)
        for output, spans in zip(outputs, self._tiles, strict=True):
            axes = list(zip(spans, zoom, strict=True))
            to = [slice(z * first, z * end) for (_, first, end), z in axes]
            of = [slice(z * (first - start), z * (end - start)) for (start, first, end), z in axes]
            self._planes(whole)[..., to[0], to[1]] = self._planes(output)[..., of[0], of[1]]
        return whole
