"""The application, and the options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(
    help="Compile a quantized ONNX network to a streaming FPGA accelerator.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Model = Annotated[Path, Argument(help="A quantized ONNX file.")]
Board = Annotated[str, Option(metavar="NAME|FILE", help="See accelgen boards.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A folder that build wrote.")]
Input = Annotated[Path, Option("--input", help=".npz, .npy, an image, or a folder of images.")]
Output = Annotated[Path, Option(help=".npz, or .npy for a model with one output.")]
InputType = Annotated[str | None, Option(help="For an input with no quantizer, such as uint8.")]
InputScale = Annotated[str | None, Option(help="What one step of that type is, such as 1/255.")]
PixelScale = Annotated[
    str | None, Option(help="What to multiply an image's pixels by, if unclear.")
]


def _limit(what: str) -> object:
    return Option(metavar="N|P%", help=f"{what}, shell included.  [default: 80%]")


MaxLut = Annotated[str | None, _limit("LUTs")]
MaxDsp = Annotated[str | None, _limit("DSPs")]
MaxBram = Annotated[str | None, _limit("18-kbit block RAMs")]
Clock = Annotated[float | None, Option(help="Instead of the board's default.")]
