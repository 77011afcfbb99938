"""The image-text model: its speed beside transformers, and what 8 bits cost.

The photos are from Flickr, each in one or two of 30 categories (see `labelled_photos.py`). A query
is a category's name, and a photo of that category is a hit. The model and its quantisation were
chosen on the train photos. The queries in other languages are model-translated.

The peer is the same model in transformers, in float32, with batches of 16. Both sides use all
cores, and pay for decoding and preprocessing but not for loading the model. The peer needs
`--extra vision --group torch`, and `--quick` takes a few photos and writes no page.

The whole command is `hyperlens search beach`, at the best of five runs, on the test photos loaded
with the model and without it, in turns.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from PIL import Image

from benchmarks import labelled_photos
from benchmarks.harness import HYPERLENS, Page, run, scratch_home, seconds, verdict
from graph.threads import overlapped
from loaders.photos.decoding import upright
from loaders.vision.encoder import open_encoder
from loaders.vision.models import DEFAULT_MODEL

MODELS = [
    DEFAULT_MODEL,
    "google/siglip-base-patch16-224",
    "google/siglip-base-patch16-256-multilingual",
]
QUERIES = pl.read_csv(Path(__file__).with_name("categories.csv"))  # a column for each language
BATCH = 16


def ndcg(pictures: np.ndarray, queries: np.ndarray, photos: pl.DataFrame) -> float:
    """NDCG@10, over the categories that have a photo."""
    discounts, scores = 1 / np.log2(np.arange(2, 12)), []
    for category, query in zip(QUERIES["English"], queries, strict=True):
        hits = photos["categories"].list.contains(category).to_numpy()
        if hits.any():
            best = np.argsort(-pictures @ query)[:10]
            scores.append(hits[best] @ discounts / discounts[: hits.sum()].sum())
    return float(np.mean(scores))


class Ours:
    def __init__(self) -> None:
        self._encoder = open_encoder(DEFAULT_MODEL)
        self.texts = self._encoder.texts

    def pictures(self, paths: Sequence[str]) -> np.ndarray:
        decoded = overlapped(lambda path: upright(Path(path), self._encoder.side), paths)
        return self._encoder.pictures(list(decoded))


class Transformers:
    def __init__(self) -> None:
        import torch
        from transformers import AutoModel, AutoProcessor

        self._torch = torch
        self._model = AutoModel.from_pretrained(DEFAULT_MODEL, dtype=torch.float32).eval()
        self._processor = AutoProcessor.from_pretrained(DEFAULT_MODEL)

    def pictures(self, paths: Sequence[str]) -> np.ndarray:
        def inputs(batch):
            pictures = [Image.open(path).convert("RGB") for path in batch]
            return self._processor(images=pictures, return_tensors="pt")

        return self._embedded(self._model.get_image_features, inputs, paths)

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        def inputs(batch):
            lowered = [text.lower() for text in batch]
            options = {"padding": "max_length", "max_length": 64, "return_tensors": "pt"}
            return self._processor(text=lowered, **options)

        return self._embedded(self._model.get_text_features, inputs, texts)

    def _embedded(self, tower, inputs, items) -> np.ndarray:
        with self._torch.inference_mode():
            batches = (items[start : start + BATCH] for start in range(0, len(items), BATCH))
            vectors = np.concatenate([tower(**inputs(batch)).pooler_output for batch in batches])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def timed(embed, items: list[str]) -> tuple[np.ndarray, float]:
    """The vectors, and how many are made in a second."""
    embed(items[:2])
    vectors = []
    return vectors, len(items) / seconds(lambda: vectors.extend(embed(items)))


def beside_transformers(page: Page, photos: pl.DataFrame) -> None:
    rows, vectors = [], []
    for name, side in (("Hyperlens", Ours), ("transformers", Transformers)):
        model = side()
        pictures, picture_rate = timed(model.pictures, photos["path"].to_list())
        queries, text_rate = timed(model.texts, QUERIES["English"].to_list())
        rows.append([name, picture_rate, text_rate, ndcg(np.array(pictures), queries, photos)])
        vectors.append((pictures, queries))
    speed, text_speed, quality = np.divide(rows[0][1:], rows[1][1:]).tolist()
    page.table(
        f"Embedding {len(photos)} test photos",
        ["", "pictures a second", "texts a second", "NDCG@10"],
        [*rows, ["ratio", verdict(speed, 3), text_speed, verdict(quality, 0.98)]],
    )
    cosines = [np.vecdot(ours, theirs) for ours, theirs in zip(*vectors, strict=True)]
    page.table(
        "The cosine of our vector and that of transformers",
        ["", "mean", "least"],
        [
            [kind, f"{values.mean():.4f}", f"{values.min():.4f}"]
            for kind, values in zip(("pictures", "texts"), cosines, strict=True)
        ],
    )


def models(page: Page, photos: pl.DataFrame) -> None:
    rows = []
    for model in MODELS:
        pictures = labelled_photos.embeddings(model, photos)
        queries = (labelled_photos.text_embeddings(words.to_list(), model) for words in QUERIES)
        scores = [ndcg(pictures, vectors, photos) for vectors in queries]
        rows.append([f"`{model}`", *scores, float(np.mean(scores))])
    page.table(f"NDCG@10 on {len(photos)} train photos", ["model", *QUERIES.columns, "mean"], rows)


def whole_command(page: Page, photos: pl.DataFrame) -> None:
    with TemporaryDirectory() as folder, scratch_home() as blind, scratch_home() as seeing:
        images = photos.select(image="id", path="path", tags=pl.col("tags").list.join(","))
        images.write_csv(Path(folder, "images.csv"))
        homes = {"none": blind, DEFAULT_MODEL: seeing}
        for model, home in homes.items():
            run(HYPERLENS, "load", folder, "--no-visual", "--vision-model", model, "--home", home)
        searches = [[HYPERLENS, "search", "beach", "--home", home] for home in homes.values()]
        times = np.min([[run(*search)[0] for search in searches] for _ in range(5)], axis=0)
    page.table(
        "Seconds for a whole `search` command",
        ["without the model", "with it", "ratio"],
        [[*times, verdict(times[1] / times[0], 2.5, at_most=True)]],
    )


def main() -> None:
    quick = "--quick" in sys.argv
    page = Page("encoder", __doc__)
    train, test = (labelled_photos.photos().filter(split=s) for s in labelled_photos.SPLITS)
    whole_command(page, test.head(32) if quick else test)
    beside_transformers(page, test.head(32) if quick else test)
    if not quick:
        models(page, train.gather_every(3))
        page.write()


if __name__ == "__main__":
    main()
