"""A scorer as an ONNX graph, from raw values to scores. PyTorch's exporter would need a further compiler for it."""

import json
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from suite.weak.networks import ReplicaLinear
from suite.weak.preparation import Preparation
from suite.weak.scorer import Scorer

# The oldest that has GridSample, so that the runtimes inside experiments' frameworks can read it.
OPSET, IR_VERSION = 16, 8


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node, and return its output's name. An input is such a name, or else a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [output or f"value_{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, value: Any) -> str:
        array = value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)
        array = array.astype({"f": np.float32, "i": np.int64, "b": bool}[array.dtype.kind])
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def onnx_model(scorer: Scorer) -> onnx.ModelProto:
    """Of the networks that trained on all training events, without any folds."""
    add, preparation, classifier = Graph(), scorer.preparation, scorer.classifier
    values = add("Transpose", "events")
    absent = add("Not", add("Less", add("Abs", values), np.inf))
    if preparation.missing is not None:
        absent = add("Or", absent, add("Equal", values, float(preparation.missing)))

    hidden = add(
        "Div",
        add("Sub", _inputs(add, preparation, values, absent), classifier.centre[:, None]),
        classifier.scale[:, None],
    )
    for number, layer in enumerate(classifier.network.layers):
        assert isinstance(layer, ReplicaLinear)
        hidden = add("Add", add("MatMul", layer.weight, add("Relu", hidden) if number else hidden), layer.bias)
    scores = add("Sigmoid", add("Squeeze", hidden, [1]))
    deviations = add("Sub", scores, add("ReduceMean", scores, axes=[0], keepdims=0, output="score"))
    add("Sqrt", add("ReduceMean", add("Mul", deviations, deviations), axes=[0], keepdims=0), output="score_spread")

    low, high = preparation.known_range[:, : preparation.columns]
    never_missing = np.isin(np.arange(preparation.columns), preparation.marked, invert=True)[:, None]
    beyond = add("And", add("Or", add("Less", values, low), add("Greater", values, high)), add("Not", absent))
    far = add("Cast", add("Or", beyond, add("And", absent, never_missing)), to=TensorProto.FLOAT)
    add("ReduceMax", far, axes=[0], keepdims=0, output="outside")

    events = helper.make_tensor_value_info("events", TensorProto.FLOAT, ["rows", preparation.columns])
    outputs = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, ["rows"]) for n in ("score", "score_spread", "outside")
    ]
    graph = helper.make_graph(add.nodes, "scorer", [events], outputs, add.constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
    helper.set_model_props(model, {"columns": json.dumps(scorer.columns[: preparation.columns])})
    onnx.checker.check_model(model)
    return model


def _inputs(add: Graph, preparation: Preparation, values: str, absent: str) -> str:
    """`Preparation.forward`."""
    features, treated = list(range(preparation.features)), preparation.decorrelated
    known = add("Where", absent, 0.0, values)
    inputs = add(
        "Min", add("Max", add("Gather", known, features), preparation.clip_range[0]), preparation.clip_range[1]
    )
    if treated:
        centre, scale, reach = preparation.value_axes
        across = add("Div", add("Asinh", add("Div", add("Sub", add("Gather", inputs, treated), centre), scale)), reach)
        z_rows = [preparation.features] * len(treated)
        along = add("Div", add("Sub", add("Gather", known, z_rows), preparation.z_axis[0]), preparation.z_axis[1])
        along = add("Where", add("Gather", absent, z_rows), 0.0, along)
        places = add("Concat", add("Unsqueeze", across, [1, 3]), add("Unsqueeze", along, [1, 3]), axis=3)
        looked_up = add("GridSample", preparation.tables, places, padding_mode="border", align_corners=1)
        rows = [len(features) + treated.index(number) if number in treated else number for number in features]
        inputs = add("Gather", add("Concat", inputs, add("Squeeze", looked_up, [1, 2]), axis=0), rows)
    inputs = add("Where", add("Gather", absent, features), preparation.fill, inputs)
    if not preparation.marked:
        return inputs
    flags = add("Where", add("Gather", absent, preparation.marked), preparation.flag_values, 0.0)
    return add("Concat", inputs, flags, axis=0)
