"""A SigLIP model small enough to convert at once, and the same model as plain NumPy."""

import json

import numpy as np
from scipy.special import softmax

WIDTH, HEADS, DEPTH, PATCH, SIDE, POSITIONS, TOKENS = 64, 4, 2, 4, 18, 12, 30
MEAN, DEVIATION = [0.4, 0.5, 0.6], [0.2, 0.3, 0.5]


def weights(seed=0):
    rng, tensors = np.random.default_rng(seed), {}

    def add(name, *shape):
        tensors[name] = rng.normal(size=shape)

    def layer(name, *shape, separator="."):
        add(f"{name}{separator}weight", *shape)
        add(f"{name}{separator}bias", shape[0])
        tensors[f"{name}{separator}weight"] /= np.sqrt(np.prod(shape[1:]))
        tensors[f"{name}{separator}bias"] /= 5

    def mlp(name):
        layer(f"{name}.mlp.fc1", 2 * WIDTH, WIDTH)
        layer(f"{name}.mlp.fc2", WIDTH, 2 * WIDTH)

    for tower, positions in (("text_model", POSITIONS), ("vision_model", (SIDE // PATCH) ** 2)):
        add(f"{tower}.embeddings.position_embedding.weight", positions, WIDTH)
        for block in (f"{tower}.encoder.layers.{number}" for number in range(DEPTH)):
            mlp(block)
            for norm in "12":
                layer(f"{block}.layer_norm{norm}", WIDTH)
            for part in ("q", "k", "v", "out"):
                layer(f"{block}.self_attn.{part}_proj", WIDTH, WIDTH)
    add("text_model.embeddings.token_embedding.weight", TOKENS, WIDTH)
    layer("text_model.final_layer_norm", WIDTH)
    layer("text_model.head", WIDTH, WIDTH)
    layer("vision_model.embeddings.patch_embedding", WIDTH, 3, PATCH, PATCH)
    layer("vision_model.post_layernorm", WIDTH)
    add("vision_model.head.probe", 1, 1, WIDTH)
    layer("vision_model.head.attention.in_proj", 3 * WIDTH, WIDTH, separator="_")
    layer("vision_model.head.attention.out_proj", WIDTH, WIDTH)
    layer("vision_model.head.layernorm", WIDTH)
    mlp("vision_model.head")
    return tensors | {"logit_scale": np.log([100.0]), "logit_bias": np.array([-10.0])}


def write(folder, tensors, dtype="float32"):
    from safetensors.numpy import save_file
    from sentencepiece import SentencePieceTrainer

    folder.mkdir(parents=True, exist_ok=True)
    save_file({k: v.astype(dtype) for k, v in tensors.items()}, folder / "model.safetensors")
    with (folder / "spiece.model").open("wb") as file:
        SentencePieceTrainer.train(
            sentence_iterator=iter(["the quick brown fox jumps over a lazy dog"]),
            model_writer=file,
            model_type="char",
            vocab_size=TOKENS,
            minloglevel=2,
        )
    tower = {"num_hidden_layers": DEPTH, "num_attention_heads": HEADS}
    settings = {
        "config": {"model_type": "siglip", "text_config": tower, "vision_config": tower},
        "preprocessor_config": {
            "image_mean": MEAN,
            "image_std": DEVIATION,
            "resample": 3,
            "size": {"height": SIDE, "width": SIDE},
        },
        "tokenizer_config": {"tokenizer_class": "SiglipTokenizer"},
    }
    for name, content in settings.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


class Plain:
    """One tower, as the paper has it."""

    def __init__(self, tensors, tower):
        self.w = {name.removeprefix(f"{tower}_model."): value for name, value in tensors.items()}

    def picture(self, picture):
        pixels = (np.asarray(picture.resize((SIDE, SIDE), 3)) / 255 - MEAN) / DEVIATION
        corners = range(0, SIDE - PATCH + 1, PATCH)
        patches = [pixels[y : y + PATCH, x : x + PATCH] for y in corners for x in corners]
        x = np.einsum("pyxc,dcyx->pd", patches, self.w["embeddings.patch_embedding.weight"])
        x = self.norm(self.blocks(x + self.w["embeddings.patch_embedding.bias"]), "post_layernorm")
        weight, bias = (self.w[f"head.attention.in_proj_{part}"] for part in ("weight", "bias"))
        query = (self.w["head.probe"][0] @ weight.T + bias)[:, :WIDTH]
        _, key, value = np.split(x @ weight.T + bias, 3, axis=1)
        x = self.linear(attention(query, key, value), "head.attention.out_proj")
        return unit((x + self.mlp(self.norm(x, "head.layernorm"), "head"))[0])

    def text(self, ids):
        x = self.blocks(self.w["embeddings.token_embedding.weight"][ids])
        return unit(self.linear(self.norm(x, "final_layer_norm")[-1], "head"))

    def blocks(self, x):
        x = x + self.w["embeddings.position_embedding.weight"]
        for block in (f"encoder.layers.{number}" for number in range(DEPTH)):
            normed = self.norm(x, f"{block}.layer_norm1")
            parts = (self.linear(normed, f"{block}.self_attn.{part}_proj") for part in "qkv")
            x = x + self.linear(attention(*parts), f"{block}.self_attn.out_proj")
            x = x + self.mlp(self.norm(x, f"{block}.layer_norm2"), block)
        return x

    def mlp(self, x, name):
        x = self.linear(x, f"{name}.mlp.fc1")
        gelu = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
        return self.linear(gelu, f"{name}.mlp.fc2")

    def linear(self, x, name):
        return x @ self.w[f"{name}.weight"].T + self.w[f"{name}.bias"]

    def norm(self, x, name):
        standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return standard * self.w[f"{name}.weight"] + self.w[f"{name}.bias"]


def attention(*parts):
    heads = zip(*(np.split(part, HEADS, axis=1) for part in parts), strict=True)
    return np.hstack([softmax(q @ k.T / np.sqrt(q.shape[1]), axis=1) @ v for q, k, v in heads])


def unit(vector):
    return vector / np.linalg.norm(vector)
