"""A scorer as an ONNX graph, from raw values to scores. PyTorch's exporter would need a further compiler for it."""

import json
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from suite.weak.networks import ReplicaLinear
from suite.weak.onnx_features import GraphFeatures
from suite.weak.preparation import Preparation
from suite.weak.ranks import KNOTS, RankScaling
from suite.weak.scorer import Scorer
from suite.weak.trees.forest import SPLITS, Forest

# The oldest that has GridSample, so that the runtimes inside experiments' frameworks can read it.
OPSET, IR_VERSION = 16, 8
TREES_DOMAIN, TREES_OPSET = "ai.onnx.ml", 3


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
    """Of the model that trained on all training events, without any folds."""
    add, preparation, classifier = Graph(), scorer.preparation, scorer.classifier
    values, unknown = add("Transpose", "events"), list[str]()
    z = [scorer.z_name] * bool(preparation.decorrelated)
    columns = list(dict.fromkeys([*(scorer.recipe.features.columns if scorer.recipe else scorer.feature_names), *z]))
    if scorer.recipe:
        values, unknown = GraphFeatures(add, scorer.recipe.features, columns, values).rows(z)
    absent = add("Not", add("Less", add("Abs", values), np.inf))
    if preparation.missing is not None:
        absent = add("Or", absent, add("Equal", values, float(preparation.missing)))

    inputs = _inputs(add, preparation, values, absent)
    hidden = add("Div", add("Sub", inputs, classifier.centre[:, None]), classifier.scale[:, None])
    for number, layer in enumerate(classifier.network.layers):
        assert isinstance(layer, ReplicaLinear)
        hidden = add("Add", add("MatMul", layer.weight, add("Relu", hidden) if number else hidden), layer.bias)
    logits = add("Squeeze", hidden, [1])
    if (blend := classifier.blend) is not None:
        logits = add("Add", add("Mul", logits, blend.network_weight), blend.offset)
        logits = add("Add", logits, _trees(add, blend.forest, inputs)) if len(blend.forest.values) else logits
    scores = add("Sigmoid", logits)
    deviations = add("Sub", scores, add("ReduceMean", scores, axes=[0], keepdims=0, output="score"))
    add("Sqrt", add("ReduceMean", add("Mul", deviations, deviations), axes=[0], keepdims=0), output="score_spread")

    low, high = preparation.known_range[:, : preparation.columns]
    never_missing = np.isin(np.arange(preparation.columns), preparation.marked, invert=True)[:, None]
    beyond = add("And", add("Or", add("Less", values, low), add("Greater", values, high)), add("Not", absent))
    if scorer.units:
        small = add("Less", add("Abs", values), scorer.units.floors[: preparation.columns])
        beyond = add("Or", beyond, add("And", small, add("Not", add("Or", absent, add("Equal", values, 0.0)))))
    far = add("Concat", add("Or", beyond, add("And", absent, never_missing)), *unknown, axis=0)
    far = add("Cast", far, to=TensorProto.FLOAT)
    add("ReduceMax", far, axes=[0], keepdims=0, output="outside")

    events = helper.make_tensor_value_info("events", TensorProto.FLOAT, ["rows", len(columns)])
    outputs = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, ["rows"]) for n in ("score", "score_spread", "outside")
    ]
    graph = helper.make_graph(add.nodes, "scorer", [events], outputs, add.constants)
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(TREES_DOMAIN, TREES_OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    helper.set_model_props(model, {"columns": json.dumps(columns), "categories": json.dumps(scorer.categories)})
    onnx.checker.check_model(model)
    return model


def _inputs(add: Graph, preparation: Preparation, values: str, absent: str) -> str:
    """`Preparation.forward`."""
    features, treated = list(range(preparation.features)), preparation.decorrelated
    known = add("Where", absent, 0.0, values)
    inputs = add(
        "Min", add("Max", add("Gather", known, features), preparation.clip_range[0]), preparation.clip_range[1]
    )
    if preparation.ranks is not None:
        ranks = _ranks(add, preparation.ranks, add("Gather", inputs, preparation.ranked))
        inputs = _replaced(add, inputs, features, preparation.ranked, ranks)
    if treated:
        centre, scale, reach = preparation.value_axes
        across = add("Div", add("Asinh", add("Div", add("Sub", add("Gather", inputs, treated), centre), scale)), reach)
        z_rows = [preparation.features] * len(treated)
        along = add("Div", add("Sub", add("Gather", known, z_rows), preparation.z_axis[0]), preparation.z_axis[1])
        along = add("Where", add("Gather", absent, z_rows), 0.0, along)
        places = add("Concat", add("Unsqueeze", across, [1, 3]), add("Unsqueeze", along, [1, 3]), axis=3)
        looked_up = add("GridSample", preparation.tables, places, padding_mode="border", align_corners=1)
        inputs = _replaced(add, inputs, features, treated, add("Squeeze", looked_up, [1, 2]))
    parts = [add("Where", add("Gather", absent, features), preparation.fill, inputs)]
    if preparation.marked:
        parts.append(add("Where", add("Gather", absent, preparation.marked), preparation.flag_values, 0.0))
    if preparation.levels:
        codes = add("Gather", values, [feature for feature, _ in preparation.levels])
        parts.append(add("Cast", add("Equal", codes, preparation.codes.float()), to=TensorProto.FLOAT))
    return add("Concat", *parts, axis=0)


def _replaced(add: Graph, inputs: str, features: list[int], chosen: list[int], new: str) -> str:
    rows = [len(features) + chosen.index(number) if number in chosen else number for number in features]
    return add("Gather", add("Concat", inputs, new, axis=0), rows)


def _ranks(add: Graph, ranks: RankScaling, values: str) -> str:
    """`RankScaling.forward`, with the binary search written out."""
    values = add("Min", add("Max", values, ranks.knots[:, :1]), ranks.knots[:, -1:])
    places = add("Expand", 0, add("Shape", values))
    for step in KNOTS >> np.arange(1, KNOTS.bit_length()):
        further = add("Add", places, step)
        reached = add("GreaterOrEqual", values, add("GatherElements", ranks.knots, further, axis=1))
        places = add("Where", reached, further, places)
    knots, scores, slopes = (add("GatherElements", buffer, places, axis=1) for buffer in ranks.buffers())
    return add("Add", scores, add("Mul", slopes, add("Sub", values, knots)))


def _trees(add: Graph, forest: Forest, inputs: str) -> str:
    """`Forest.forward`. The operator takes only nodes that can be reached, and a tree's root first."""
    nodes, leaves = [], []
    for tree, (rows, cuts, children, values) in enumerate(zip(*(b.tolist() for b in forest.buffers()), strict=True)):
        reached = [0]
        for node in reached:
            if node < SPLITS:
                nodes.append((tree, node, "BRANCH_LEQ", rows[node], cuts[node], *children[node]))
                reached += children[node]
            else:
                nodes.append((tree, node, "LEAF", 0, 0.0, 0, 0))
                leaves.append((tree, node, 0, values[node - SPLITS]))
    names = [
        f"nodes_{n}" for n in ("treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids")
    ]
    names += [f"target_{name}" for name in ("treeids", "nodeids", "ids", "weights")]
    attributes: dict[str, Any] = dict(zip(names, [*zip(*nodes, strict=True), *zip(*leaves, strict=True)], strict=True))
    sums = add("TreeEnsembleRegressor", add("Transpose", inputs), domain=TREES_DOMAIN, n_targets=1, **attributes)
    return add("Transpose", sums)
