"""ONNX graphs, written a node at a time, with linear layers in 8 bits."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from loaders.vision.checkpoint import Floats

_ALIGNMENT = 64  # bytes, so that mapped weights can be used where they lie
_INLINE = 1024  # bytes, up to which a constant stays in the graph's own file


@dataclass(frozen=True)
class Linear:
    """`x @ weight + bias`. `a @ b` is the one layer that does `a` and then `b`."""

    weight: Floats
    bias: Floats

    @classmethod
    def unbiased(cls, weight: Floats) -> "Linear":
        return cls(weight, np.zeros(weight.shape[1], np.float32))

    def __matmul__(self, then: "Linear") -> "Linear":
        return Linear(self.weight @ then.weight, self.bias @ then.weight + then.bias)


class Graph:
    """A graph from "input" to one output. Its large constants go straight to the file `weights`."""

    def __init__(self, weights: IO[bytes]) -> None:
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Add a node, and give the name of its output. An input is such a name, or a constant."""
        output = f"{operator}{len(self._nodes)}"
        names = [x if isinstance(x, str) else self._constant(np.asarray(x)) for x in inputs]
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def fused(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Add one of ONNX Runtime's own operators."""
        return self.node(operator, *inputs, domain="com.microsoft", **attributes)

    def linear(self, x: str, layer: Linear) -> str:
        return self.node("Add", self.node("MatMul", x, layer.weight), layer.bias)

    def quantised(self, x: str, layer: Linear) -> str:
        """The layer in 8 bits, with a scale for each column of weights and one for all of `x`."""
        scales = np.maximum(np.abs(layer.weight).max(axis=0), 1e-12) / 127
        weight = np.rint(layer.weight / scales).astype(np.int8)
        return self.fused("DynamicQuantizeMatMul", x, weight, scales, "", layer.bias)

    def quantised_by_row(self, x: str, layer: Linear) -> str:
        """The same for a GELU's output, which in a few rows is far larger than in the rest."""
        peaks = self.node("Max", self.node("ReduceMax", x, [-1]), np.float32(1))
        product = self.quantised(self.node("Div", x, peaks), Linear.unbiased(layer.weight))
        return self.node("Add", self.node("Mul", product, peaks), layer.bias)

    def save(self, path: Path, input_shape: list[int | str], output: str) -> None:
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, input_shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
        path.write_bytes(model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        tensor = numpy_helper.from_array(array, name)
        if array.nbytes > _INLINE:
            self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
            place = {"offset": self._weights.tell(), "length": array.nbytes}
            for key, value in {"location": Path(self._weights.name).name, **place}.items():
                tensor.external_data.add(key=key, value=str(value))
            self._weights.write(tensor.raw_data)
            tensor.ClearField("raw_data")
            tensor.data_location = TensorProto.EXTERNAL
        self._constants.append(tensor)
        return name
