"""Trains the full W1A4 U-Net on aerial tiles, builds it for a ZCU104, and measures it.

python -m examples.aerial_unet DATA [--minutes 43]

DATA holds train/ and test/, each with images/ and masks/. Only the last step opens test/.
"""

import argparse
from pathlib import Path

import accelgen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=43)
    parser.add_argument("--out", type=Path, default=Path("build/aerial"))
    options = parser.parse_args()

    out, board = options.out, "zcu104"
    trained = accelgen.train(options.data, board, out, minutes=options.minutes, validation=0)
    print(trained.stages)
    build = accelgen.build(trained.model, board, out / "build", cycles=196_608).folder
    print(accelgen.evaluate(build, options.data / "test", float_model=trained.float_model))
    print(accelgen.compare(build, float_model=trained.float_model))


if __name__ == "__main__":
    main()
