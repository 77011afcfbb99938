"""SigLIP's two transformers as ONNX graphs, each of which embeds one picture or text.

A few channels of a transformer's residual stream are far larger than the rest, and 8 bits then
leave too few levels for the rest. So the stream is centred and rotated, which spreads those over
all channels (QuaRot: Ashkboos and others, 2024). The rotation and each layer norm's own weights
fold into the linear layers, so this needs no calibration data and costs nothing to run.
"""

from io import BytesIO
from pathlib import Path

import numpy as np

from loaders.vision.checkpoint import Checkpoint, Floats
from loaders.vision.graphs import Graph, Linear


def write_vision_tower(checkpoint: Checkpoint, path: Path) -> None:
    """From the patches of a picture, as (1, patches, rows × columns × RGB) in 0 to 255."""
    with path.with_suffix(".weights").open("wb") as weights:
        graph = Graph(weights)
        tower = _Tower(checkpoint, "vision", graph)
        patches = _patch_embedding(checkpoint)
        x = graph.linear(
            "input", Linear(patches.weight, patches.bias + tower.positions) @ tower.into
        )
        for layer in range(tower.depth):
            x = tower.block(x, layer, exact_fc1=layer == 0)
        graph.save(path, [1, len(tower.positions), len(patches.weight)], tower.pooled(x))


def write_text_tower(checkpoint: Checkpoint, path: Path) -> None:
    """From the embeddings of a text's tokens, as (1, positions, width)."""
    with path.with_suffix(".weights").open("wb") as weights:
        graph = Graph(weights)
        tower = _Tower(checkpoint, "text", graph)
        x = graph.linear(graph.node("Add", "input", tower.positions), tower.into)
        for layer in range(tower.depth):
            x = tower.block(x, layer, last_position_only=layer == tower.depth - 1)
        head = tower.out_of("final_layer_norm") @ tower.layer("head")
        graph.save(path, [1, *tower.positions.shape], graph.linear(tower.normalised(x), head))


def write_mean(path: Path) -> None:
    """One small layer in 8 bits, with which `runtime` tries the processor."""
    graph = Graph(BytesIO())
    mean = Linear.unbiased(np.full((16, 16), 1 / 16, np.float32))
    graph.save(path, [1, 16, 16], graph.quantised("input", mean))


def _patch_embedding(checkpoint: Checkpoint) -> Linear:
    """The convolution as a linear layer, which also does the scaling of the pixels."""
    name = "vision_model.embeddings.patch_embedding"
    kernel = checkpoint[f"{name}.weight"].transpose(2, 3, 1, 0)
    mean, deviation = (
        np.tile(np.array(checkpoint.preprocessor[key], np.float32), len(kernel) ** 2)
        for key in ("image_mean", "image_std")
    )
    scaling = Linear(np.diag(1 / (255 * deviation)), -mean / deviation)
    return scaling @ Linear(kernel.reshape(len(mean), -1), checkpoint[f"{name}.bias"])


def _rotation(size: int) -> Floats:
    gaussian = np.random.RandomState(0).standard_normal((size, size))
    return np.linalg.qr(gaussian).Q.astype(np.float32)


class _Tower:
    """Adds the parts of a transformer to a graph."""

    def __init__(self, checkpoint: Checkpoint, name: str, graph: Graph) -> None:
        self._checkpoint, self._name, self._graph = checkpoint, name, graph
        settings = checkpoint.tower(name)
        self.depth: int = settings["num_hidden_layers"]
        self._heads: int = settings["num_attention_heads"]
        self._epsilon: float = settings["layer_norm_eps"]
        self.positions = self._tensor("embeddings.position_embedding.weight")
        self._width = self.positions.shape[1]
        self._rotation = _rotation(self._width)
        self.into = Linear.unbiased(self._rotation - self._rotation.mean(axis=0))
        within_heads = np.kron(np.eye(self._heads), _rotation(self._width // self._heads))
        self._within_heads = within_heads.astype(np.float32)

    def layer(self, name: str) -> Linear:
        return Linear(self._tensor(f"{name}.weight").T, self._tensor(f"{name}.bias"))

    def normalised(self, x: str) -> str:
        ones = np.ones(self._width, np.float32)
        return self._graph.node("RMSNormalization", x, ones, epsilon=self._epsilon)

    def out_of(self, layer_norm: str) -> Linear:
        """From the normalised stream to the output of this layer norm."""
        norm = self.layer(layer_norm)
        return Linear(self._rotation.T * norm.weight, norm.bias)

    def block(
        self, x: str, layer: int, last_position_only: bool = False, exact_fc1: bool = False
    ) -> str:
        """In the first block over patches, `fc1` alone would cause three quarters of the error."""
        graph, name = self._graph, f"encoder.layers.{layer}"
        norm = self.out_of(f"{name}.layer_norm1")
        query, key, value, out = (
            self.layer(f"{name}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")
        )
        value @= Linear.unbiased(self._within_heads)
        out = Linear.unbiased(self._within_heads.T) @ out

        source = target = self.normalised(x)
        if last_position_only:
            x, target = (graph.node("Gather", rows, [-1], axis=1) for rows in (x, source))
        attended = self._attention(
            graph.quantised(target, norm @ query), source, norm @ key, norm @ value
        )
        x = graph.node("Add", x, graph.quantised(attended, out @ self.into))

        up = self.out_of(f"{name}.layer_norm2") @ self.layer(f"{name}.mlp.fc1")
        fc1 = graph.linear if exact_fc1 else graph.quantised
        hidden = graph.fused("FastGelu", fc1(self.normalised(x), up))
        down = self.layer(f"{name}.mlp.fc2") @ self.into
        return graph.node("Add", x, graph.quantised_by_row(hidden, down))

    def pooled(self, x: str) -> str:
        """The vision tower's head, in which a learned query attends to the patches."""
        graph, norm = self._graph, self.out_of("post_layernorm")
        weights, biases = (
            np.split(self._tensor(f"head.attention.in_proj_{part}"), 3)
            for part in ("weight", "bias")
        )
        query, key, value = (Linear(w.T, b) for w, b in zip(weights, biases, strict=True))
        probe = self._tensor("head.probe") @ query.weight + query.bias
        x = self._attention(probe, self.normalised(x), norm @ key, norm @ value)
        x = graph.linear(x, self.layer("head.attention.out_proj"))
        norm = self.layer("head.layernorm")
        hidden = graph.node("LayerNormalization", x, norm.weight, norm.bias, epsilon=self._epsilon)
        hidden = graph.fused("FastGelu", graph.linear(hidden, self.layer("head.mlp.fc1")))
        return graph.node("Add", x, graph.linear(hidden, self.layer("head.mlp.fc2")))

    def _attention(self, queries: str | Floats, source: str, key: Linear, value: Linear) -> str:
        keys, values = (self._graph.quantised(source, layer) for layer in (key, value))
        return self._graph.fused("MultiHeadAttention", queries, keys, values, num_heads=self._heads)

    def _tensor(self, name: str) -> Floats:
        return self._checkpoint[f"{self._name}_model.{name}"]
