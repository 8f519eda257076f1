"""Builds small quantized ONNX networks in a few lines, working out the right answers as it goes."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tests.support.reference import OPSET, evaluate_node, widened

QONNX_DOMAIN = "qonnx.custom_op.general"
_QONNX_OPERATORS = ("Quant", "BipolarQuant", "Trunc", "MultiThreshold")


@dataclass
class Wire:
    name: str
    frames: list
    """Its value for each frame; just one if it is constant."""
    constant: bool = False

    @property
    def shape(self):
        return self.frames[0].shape

    @property
    def values(self):
        return np.concatenate(self.frames)


class Net:
    def __init__(self, seed=0, frames=3):
        self.rng, self.frame_count = np.random.default_rng(seed), frames
        self.nodes, self.initializers, self.inputs, self.outputs = [], [], [], []

    def input(self, *shape, name=None, low=0.0, high=1.0):
        drawn = self.rng.uniform(low, high, (self.frame_count, 1, *shape)).astype(np.float32)
        self.inputs.append(Wire(name or f"in{len(self.inputs)}", list(drawn.astype(np.float64))))
        return self.inputs[-1]

    def image(self, *shape, bits=8, name=None):
        """An input from 0 to 1, with its quantizer."""
        return self.quant(self.input(*shape, name=name), bits, signed=0, scale=1 / (2**bits - 1))

    def constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.initializers.append(numpy_helper.from_array(array, f"c{len(self.initializers)}"))
        return Wire(self.initializers[-1].name, [array], constant=True)

    def op(self, op_type, *operands, results=1, name=None, **attributes):
        wires = [x if x is None or isinstance(x, Wire) else self.constant(x) for x in operands]
        names = [f"t{len(self.nodes)}_{index}" for index in range(results)]
        node = helper.make_node(
            op_type,
            [wire.name if wire else "" for wire in wires],
            names,
            f"{op_type.lower()}{len(self.nodes)}" if name is None else name,
            domain=QONNX_DOMAIN if op_type in _QONNX_OPERATORS else "",
            **attributes,
        )
        self.nodes.append(node)
        constant = all(wire.constant for wire in wires if wire)

        def operand(wire, frame):
            value = wire and wire.frames[0 if wire.constant else frame]
            return value if constant else widened(value)

        frames = range(1 if constant else self.frame_count)
        values = [evaluate_node(node, [operand(wire, frame) for wire in wires]) for frame in frames]
        made = [Wire(n, [each[i] for each in values], constant) for i, n in enumerate(names)]
        return made[0] if results == 1 else made

    def quant(self, x, bits=4, signed=1, scale=None, zero=0.0, **attributes):
        """With no scale given, one that spreads the data over the codes."""
        if scale is None:
            scale = max(np.quantile(np.abs(x.values), 0.97), 1e-3) / max(
                2 ** (bits - signed) - 1, 1
            )
        bits = bits if isinstance(bits, Wire) else float(bits)
        attributes = {"narrow": 0, "rounding_mode": "ROUND"} | attributes
        return self.op("Quant", x, scale, zero, bits, signed=signed, **attributes)

    def weights(self, *shape, bits=4):
        drawn = self.constant(self.rng.normal(0, 0.3, shape))
        return (
            self.op("BipolarQuant", drawn, 0.1) if bits == 1 else self.quant(drawn, bits, narrow=1)
        )

    def conv(self, x, channels, kernel=3, bits=4, group=1, **attributes):
        rank = len(x.shape) - 2
        weights = self.weights(channels, x.shape[1] // group, *[kernel] * rank, bits=bits)
        attributes.setdefault("pads", [(kernel - 1) // 2] * rank + [kernel // 2] * rank)
        return self.op("Conv", x, weights, group=group, **attributes)

    def dense(self, x, outputs, bits=4):
        return self.op("MatMul", x, self.weights(x.shape[-1], outputs, bits=bits))

    def batch_norm(self, x):
        """Fitted to the data, with gains of both signs."""
        by_channel = np.moveaxis(x.values, 1, 0).reshape(x.shape[1], -1)
        gain = self.rng.uniform(0.5, 1.5, x.shape[1]) * self.rng.choice([1, 1, -1], x.shape[1])
        bias, mean = self.rng.normal(0.2, 0.3, x.shape[1]), by_channel.mean(axis=1)
        return self.op("BatchNormalization", x, gain, bias, mean, by_channel.var(axis=1) + 1e-3)

    def activate(self, x, bits=4):
        return self.quant(self.op("Relu", self.batch_norm(x)), bits, signed=0)

    def layer(self, x, channels, kernel=3, bits=4, **attributes):
        return self.activate(self.conv(x, channels, kernel, bits, **attributes))

    def upsample(self, x, *factors, **attributes):
        attributes = attributes or {
            "coordinate_transformation_mode": "asymmetric",
            "nearest_mode": "floor",
        }
        return self.op(
            "Resize", x, None, np.array([1, 1, *factors], float), mode="nearest", **attributes
        )

    def model(self, *outputs):
        self.outputs = outputs or self.outputs

        def info(wire):
            dtype = wire.frames[0].dtype
            kind = (
                onnx.TensorProto.FLOAT
                if dtype.kind == "f"
                else helper.np_dtype_to_tensor_dtype(dtype)
            )
            return helper.make_tensor_value_info(wire.name, kind, wire.shape)

        ends = (list(map(info, side)) for side in (self.inputs, self.outputs))
        graph = helper.make_graph(self.nodes, "net", *ends, self.initializers)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(QONNX_DOMAIN, 2)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def save(self, path, *outputs):
        onnx.save(self.model(*outputs), path)
        return path

    @property
    def feed(self):
        return {wire.name: wire.values.astype(np.float32) for wire in self.inputs}

    def check(self, found):
        """Every value must be right, to float32's precision."""
        assert sorted(found) == sorted({wire.name for wire in self.outputs})
        for wire in self.outputs:
            tolerance = 2e-7 * np.abs(wire.values).max() + 1e-12
            np.testing.assert_allclose(found[wire.name], wire.values, rtol=0, atol=tolerance)
            assert found[wire.name].shape == wire.values.shape


def skip_network(net, size=12, deep_layers=1):
    """A U-Net of one level, with unequal scales at its concatenation."""
    skip = net.layer(net.image(3, size, size), 4, bits=1)
    deep = net.op("MaxPool", skip, kernel_shape=[2, 2], strides=[2, 2])
    for _ in range(deep_layers):
        deep = net.layer(deep, 16, bits=1)
    grown = net.layer(net.upsample(deep, 2, 2), 4, kernel=2, bits=1)
    return net.layer(net.op("Concat", grown, skip, axis=1), 2, bits=1)
