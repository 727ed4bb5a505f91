"""Builds a graph for ONNX Runtime, which does the extractors' 8-bit arithmetic on a CPU."""

import os
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

LARGE = 100_000  # numbers in a constant


class OnnxGraph:
    """Values are passed around by their names."""

    def __init__(self, source: str, kind: int, shape: list[int | None]) -> None:
        """Takes the name, type and shape of its one input."""
        inputs = [helper.make_tensor_value_info(source, kind, shape)]
        self._model = helper.make_model(
            helper.make_graph([], "extractor", inputs, []),
            opset_imports=[helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )
        self._graph = self._model.graph
        self._large: dict[str, np.ndarray] = {}

    def add(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Adds an operator. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"node{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def session(self, outputs: list[str], threads: int) -> Any:
        # ONNX Runtime reports to Microsoft unless this is set before it is loaded.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        for name in outputs:
            self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in self._large.values()]
        options.add_external_initializers(list(self._large), values)
        return onnxruntime.InferenceSession(
            self._model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def _constant(self, value: Any) -> str:
        name, array = f"constant{len(self._graph.initializer)}", np.asarray(value, order="C")
        if array.size < LARGE:
            self._graph.initializer.append(numpy_helper.from_array(array, name))
        else:  # handed over apart, since a session keeps its serialised model in memory
            self._large[name] = array
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = self._graph.initializer.add(name=name, dims=array.shape, data_type=kind)
            tensor.data_location = TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value=name)
        return name
