"""Every file of a build, in memory."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from accelgen.boards import Board
from accelgen.build_folder import SOURCE_MODEL
from accelgen.driver.interface import INTERFACE_FILE, BuiltInterface
from accelgen.emit.hls import hls_files
from accelgen.emit.naming import buses
from accelgen.emit.report_page import report_page
from accelgen.emit.rtl import rtl_files
from accelgen.emit.templating import render
from accelgen.emit.vivado import vendor_scripts
from accelgen.folding.design import Design
from accelgen.folding.folding_file import folding_text
from accelgen.frontend.input_type import InputType
from accelgen.nodes.hardware import memory_text

_DRIVER = Path(__file__).parents[1] / "driver"


def build_files(design: Design, board: Board, report: Mapping[str, Any]) -> dict[str, bytes]:
    """File contents by path in the build folder."""
    graph, hls, clock_mhz = design.graph, report["backend"] == "hls", report["clock_mhz"]
    files = hls_files(design) if hls else rtl_files(design)
    files["rtl/accelgen_ip.v"] = render("ip.v", buses=buses(design).values(), hls=hls)
    ports = list(buses(design).values())
    identity = json.dumps([files, vendor_scripts("", board, clock_mhz, ports, hls)]).encode()
    interface = BuiltInterface(
        graph.interface.inputs,
        graph.interface.outputs,
        tuple(node.packing(design.foldings[node]) for node in graph.inputs),
        tuple(node.packing(design.foldings[node]) for node in graph.outputs),
        f"accelgen_{hashlib.sha256(identity).hexdigest()[:12]}",
        clock_mhz,
        design.cycles_per_frame,
        design.latency_cycles,
    )
    files |= _testbench(design, interface, hls)
    files |= {f"driver/{path.name}": path.read_text() for path in sorted(_DRIVER.glob("*.py"))}
    files["driver.py"] = "from driver.command_line import main\n\nmain()\n"
    files |= vendor_scripts(interface.design_name, board, clock_mhz, ports, hls)
    files[INTERFACE_FILE] = interface.to_json()
    files["folding.json"] = folding_text(design)
    files["report.json"] = json.dumps(report, indent=1) + "\n"
    files["report.html"] = report_page(report, {})
    return {path: text.encode() for path, text in files.items()}


def source_files(model: bytes, input_type: InputType | None) -> dict[str, bytes]:
    """What `simulate` needs in order to work out the right answers for itself."""
    options = {"input_type": input_type and asdict(input_type)}
    return {SOURCE_MODEL: model, "source/options.json": json.dumps(options).encode() + b"\n"}


def _testbench(design: Design, interface: BuiltInterface, hls: bool) -> dict[str, str]:
    """A self-checking test bench for any simulator, with one random frame."""
    rng = np.random.default_rng(0)
    shapes = (node.shape for node in design.graph.inputs)
    sent = [rng.integers(t.levels, size=(1, t.pixels, t.channels)) for t in shapes]
    packings = interface.input_packings + interface.output_packings
    streams = zip(buses(design).values(), packings, sent + design.graph.evaluate(sent), strict=True)
    files, beats = {}, []
    for bus, packing, codes in streams:
        bits = np.unpackbits(
            packing.pack(codes).reshape(packing.beats, -1), axis=1, bitorder="little"
        )
        files[f"testbench/{bus.name}.mem"] = memory_text(bits)
        beats.append((bus, packing.beats))
    patience = 4 * (design.latency_cycles + 2 * design.cycles_per_frame) + 1000
    files["testbench/accelgen_testbench.sv"] = render(
        "testbench.sv", buses=beats, patience=patience
    )
    if hls:
        files["hls/testbench.cpp"] = render("hls_testbench.cpp", buses=beats, patience=patience)
    return files
