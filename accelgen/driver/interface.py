"""Everything that the host must know about an accelerator, and its file, interface.json."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import AccelgenError
from .packing import Packing
from .ports import InputPort, OutputPort
from .steps import Array, Step

FORMAT_VERSION = 1
INTERFACE_FILE = "interface.json"


@dataclass(frozen=True)
class Interface:
    inputs: tuple[InputPort, ...]
    outputs: tuple[OutputPort, ...]

    @property
    def input_names(self) -> list[str]:
        return list(dict.fromkeys(port.name for port in self.inputs))

    @property
    def output_names(self) -> list[str]:
        return [name for port in self.outputs for name in port.names]

    def frames(self, values: Mapping[str, Any] | Array) -> list[Array]:
        """The checked frames for each input stream. A lone array serves a model with one input."""
        names = self.input_names
        given = values if isinstance(values, Mapping) else {names[0]: values}
        if missing := [name for name in names if name not in given]:
            raise AccelgenError(
                f"Nothing was given for input {', '.join(map(repr, missing))}. The model takes "
                f"{', '.join(map(repr, names))}: give each under its own name."
            )
        frames = [port.frames(given[port.name]) for port in self.inputs]
        if len({len(each) for each in frames}) > 1:
            counts = {port.name: len(each) for port, each in zip(self.inputs, frames, strict=True)}
            raise AccelgenError(
                f"The inputs hold different numbers of frames: {counts}. Even them."
            )
        return frames

    def encode(self, frames: Sequence[Array]) -> list[Array]:
        return [port.encode(each) for port, each in zip(self.inputs, frames, strict=True)]

    def decode(self, codes: Sequence[Array]) -> dict[str, Array]:
        decoded = (port.decode(each) for port, each in zip(self.outputs, codes, strict=True))
        return {name: values for outputs in decoded for name, values in outputs.items()}


@dataclass(frozen=True)
class BuiltInterface(Interface):
    """An interface with the widths and the pace of one design."""

    input_packings: tuple[Packing, ...]
    output_packings: tuple[Packing, ...]
    design_name: str
    """Differs between designs, and names the bitstream."""
    clock_mhz: float
    cycles_per_frame: int
    latency_cycles: int

    def pack(self, codes: Sequence[Array], into: Sequence[Array] | None = None) -> list[Array]:
        buffers = [None] * len(codes) if into is None else into
        return list(map(Packing.pack, self.input_packings, codes, buffers))

    def unpack(self, data: Sequence[Array]) -> list[Array]:
        return [form.unpack(each) for form, each in zip(self.output_packings, data, strict=True)]

    def to_json(self) -> str:
        def plain(value: Any) -> Any:
            return value.to_json() if isinstance(value, Step) else vars(value)

        return json.dumps({"format_version": FORMAT_VERSION, **vars(self)}, default=plain) + "\n"

    @staticmethod
    def load(folder: Path) -> "BuiltInterface":
        path = folder / INTERFACE_FILE
        try:
            data = json.loads(path.read_text(encoding="utf-8"))
            if (version := data.pop("format_version")) > FORMAT_VERSION:
                raise AccelgenError(
                    f"{path} has format {version}, from a newer accelgen than this one, which "
                    f"reads format {FORMAT_VERSION}. Upgrade accelgen, or build again."
                )
            return BuiltInterface(
                inputs=tuple(
                    InputPort(port["name"], tuple(port["shape"]), _steps(port["steps"]))
                    for port in data.pop("inputs")
                ),
                outputs=tuple(
                    OutputPort(
                        _steps(port["steps"]),
                        tuple(port["names"]),
                        tuple(map(_steps, port["tails"])),
                        tuple(port["types"]),
                    )
                    for port in data.pop("outputs")
                ),
                input_packings=tuple(Packing(**each) for each in data.pop("input_packings")),
                output_packings=tuple(Packing(**each) for each in data.pop("output_packings")),
                **data,
            )
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise AccelgenError(
                f"{path} cannot be read ({error}). Give a folder that accelgen build wrote."
            ) from error


def _steps(data: list[dict[str, Any]]) -> tuple[Step, ...]:
    return tuple(map(Step.from_json, data))
