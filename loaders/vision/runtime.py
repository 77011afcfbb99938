"""ONNX Runtime, set up to keep to this machine and to multiply 8-bit numbers exactly."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports to Microsoft, from its import on

import onnxruntime

onnxruntime.disable_telemetry_events()  # for the Windows builds that ignore the variable


class Session:
    """A graph that runs on the calling thread. Several threads may call it at once."""

    def __init__(self, graph: Path, unsigned_weights: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, rows: NDArray[np.number]) -> NDArray[np.float32]:
        (output,) = self._session.run(None, {"input": rows.astype(np.float32)[None]})
        return np.ravel(output)


def open_tower(graph: Path) -> Session:
    return Session(graph, unsigned_weights=overflows(graph.with_name("mean.onnx")))


def overflows(mean: Path) -> bool:
    """Whether this processor gets the mean of ones wrong in 8 bits.

    An x86 without VNNI adds products of unsigned and signed bytes in 16 bits, where they saturate.
    Unsigned weights give the exact sums there, and would take twice as long on the others.
    """
    return not np.allclose(Session(mean)(np.ones((16, 16))), 1, atol=0.01)
