"""Trains the demo's U-Net on scenes that it draws itself, and exports it into the package.

python scripts/train_demo.py
python scripts/train_demo.py --width 16 --levels 4 --size 256 --steps 20 --out full.onnx
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import accelgen
from accelgen.cli.console import working
from accelgen.demo.scenes import save_scenes

DEMO_MODEL = Path(__file__).parents[1] / "accelgen" / "demo" / "rooftops.onnx"
PIXELS = 2**22


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("width", 8), ("levels", 2), ("size", 64), ("steps", 1500)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--out", type=Path, default=DEMO_MODEL)
    options = vars(parser.parse_args())
    out = options.pop("out")

    with tempfile.TemporaryDirectory() as scratch, working() as progress:
        data = save_scenes(Path(scratch) / "data", PIXELS // options["size"] ** 2, options["size"])
        trained = accelgen.train(data, "zcu104", scratch, **options, progress=progress)
        shutil.copyfile(trained.model, out)
    print(trained.stages)


if __name__ == "__main__":
    main()
