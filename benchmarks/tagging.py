"""Tags and places for photos that nobody has described.

The photos are the 1,763 of [youthinkk/image-retrieval](https://github.com/youthinkk/image-retrieval),
half of which have their owners' tags from Flickr. Those of its test folder, and a quarter of the
others by a hash of their ids, lose all their tags. No setting was chosen on them. They have no
owner, title or position either, so the picture is all that a method can read.

The blend answers as `suggest tags -k 5` does, with every model trained on the rest. The peer is
nearest neighbours on the same embeddings, with votes of `exp(sharpness · cosine)`. Its sharpness,
its number of neighbours and whether the embeddings are centred are chosen by leaving out each
training photo in turn, for each measure apart. Both choose among the descriptive tags that three
training photos have, and only those count as answers.

*By photo* is the mean of the photos' F1. *By word* is the F1 of the words' mean precision and mean
recall. Intervals are 95%, from 1,000 resamples of the photos, the same for both methods. The blend
never suggests the [award tags](../vision.md) that it finds, so those are answers, and open to the
peer, only in the rows that say so. Rows differ in their words: compare within a row. Without the
extra, the blend has the pictures' embeddings but not the words'.

No real photos with positions were at hand, so places are planted: each category has one, where
four fifths of its photos were taken, and the others were taken at any. That shows that the
embedding is used, and not how well real places can be told apart.
"""

import zlib
from itertools import product

import numpy as np
import polars as pl

from benchmarks import labelled_photos
from benchmarks.harness import Page, verdict
from graph.model import Kind
from graph.pictures import unit
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.tables import Tables, table
from loaders.visibility import public
from loaders.vision.models import DEFAULT_MODEL
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.data.tagger import TAGGER
from ranking.engine import Ranker
from ranking.lists.selection import Selection
from ranking.training.provider import TrainingOptions
from ranking.training.train import in_memory

K, RESAMPLES, TARGET = 5, 1_000, 1.05
SETTINGS = [*product((False, True), (5, 7, 10, 14, 20, 30, 40, 60), (5, 10, 20, 50, 10_000))]
FEW = 100  # tagged photos, which are too few to fit a reranker well
ASTRAY = 0.2  # of the photos, which are not at their category's place


def embed_words(model, words):
    return dict(zip(words, labelled_photos.text_embeddings(words, model), strict=True))


def collection(images, pictured=True):
    """`images` has a row for each photo, in the order of their ids."""
    graph = Hypergraph.of(public(merge(Snapshot(), Tables({"images": table("images", images)}))))
    if not pictured:
        return graph
    return graph.with_pictures(images["image"], labelled_photos.embeddings(), DEFAULT_MODEL)


def suggested(models, task, images, k):
    """Images by targets: 1 at the blend's first `k`."""
    queries = [Query({Kind.IMAGE: (image,)}) for image in images.tolist()]
    ranker = Ranker(task, selection=Selection(k))
    chosen = np.zeros((len(images), models.state.graph.count(task.target)))
    for row, ranked in enumerate(models.run(lambda state: ranker.rank(state, queries))):
        chosen[row, ranked.numbers] = 1
    return chosen


def neighbours(setting, asked, known, labels, k):
    """The same for the peer. A photo is not its own neighbour."""
    (centred, sharpness, count), pictures = setting, labelled_photos.embeddings()
    pictures = unit(pictures - centred * pictures.mean(axis=0))
    votes = np.exp(sharpness * (pictures[asked] @ pictures[known].T - 1))
    votes *= asked[:, None] != known
    votes *= votes >= np.sort(votes)[:, [-min(count, len(known))]]
    chosen = np.zeros((len(asked), labels.shape[1]))
    np.put_along_axis(chosen, np.argpartition(-votes @ labels, k)[:, :k], 1, axis=1)
    return chosen


def tuned_neighbours(measure, asked, known, labels, k):
    def left_out(setting):
        return measure(neighbours(setting, known, known, labels, k), labels, np.ones(len(known)))

    return neighbours(max(SETTINGS, key=left_out), asked, known, labels, k)


def by_photo(chosen, truth, weights):
    """`weights` are how often each photo counts, along their last axis."""
    scores = 2 * (chosen * truth).sum(axis=1) / np.maximum((chosen + truth).sum(axis=1), 1)
    return weights @ scores / (weights @ truth.any(axis=1))


def by_word(chosen, truth, weights):
    hits, given, right = (weights @ each for each in (chosen * truth, chosen, truth))
    precision, recall = (
        (hits / np.maximum(each, 1)).sum(axis=-1) / (right > 0).sum(axis=-1)
        for each in (given, right)
    )
    return 2 * precision * recall / (precision + recall)


def compared(measure, ours, theirs, truth, target=None):
    """Both scores, their ratio and its interval."""
    is_asked = truth.any(axis=1)
    counts = np.random.default_rng(0).multinomial(
        is_asked.sum(), is_asked / is_asked.sum(), RESAMPLES
    )
    weights = np.vstack([is_asked, counts]).astype(float)
    blend, peer = measure(ours, truth, weights), measure(theirs, truth, weights)
    ratios = blend / peer
    low, high = np.percentile(ratios[1:], [2.5, 97.5])
    ratio = verdict(ratios[0], target) if target else ratios[0]
    return [int(is_asked.sum()), blend[0], peer[0], ratio, f"{low:.2f} to {high:.2f}"]


def tag_rows(name, photos, known, asked, options, awards=(False,)):
    is_known = pl.int_range(pl.len()).is_in(known.tolist())
    graph = collection(photos.select(image="id", tags=pl.when(is_known).then("tags")))
    models = in_memory(graph, options)
    ours = suggested(models, Task.TAGS, asked, K)
    whole = collection(photos.select("tags", image="id"), pictured=False)
    words = whole.numbers(Kind.TAG, graph.table(Kind.TAG)["id"])
    truth = models.state.items.tags.csr.toarray()
    truth[asked] = in_memory(whole).state.items.tags.csr[asked].toarray()[:, words]
    for with_awards in awards:
        counted = graph.suggestible_tags & (with_awards | ~models.state.models[TAGGER].praise)
        labels = truth[:, counted]
        for title, measure in (("by word", by_word), ("by photo", by_photo)):
            theirs = tuned_neighbours(measure, asked, known, labels[known], K)
            target = TARGET if options.embed_words and len(known) > FEW else None
            scores = compared(measure, ours[:, counted], theirs, labels[asked], target)
            yield [name + ", with awards as answers" * with_awards, title, *scores]


def place_rows(photos, is_held):
    random = np.random.default_rng(0)
    categories, places = np.unique(photos["category"].to_list(), return_inverse=True)
    astray = random.random(len(places)) < ASTRAY
    places[astray] = random.integers(len(categories), size=astray.sum())
    lat, lon = (np.where(is_held, np.nan, axis) for axis in np.divmod(places, 6))
    images = photos.select(image="id").with_columns(lat=40 + lat, lon=10 + lon).fill_nan(None)
    graph, asked, known = collection(images), np.flatnonzero(is_held), np.flatnonzero(~is_held)
    numbers = np.zeros(len(categories), int)
    numbers[places[known]] = graph.places[known]
    truth = np.eye(graph.count(Kind.PLACE))[numbers[places]]
    ours = suggested(in_memory(graph), Task.PLACE, asked, 1)
    theirs = tuned_neighbours(by_photo, asked, known, truth[known], 1)
    return [compared(by_photo, ours, theirs, truth[asked])]


def main():
    photos, page = labelled_photos.photos(), Page("tagging", __doc__)
    is_held = np.array([zlib.crc32(id.encode()) % 4 == 0 for id in photos["id"]])
    is_held |= (photos["split"] == "test").to_numpy()
    is_tagged = (photos["tags"].list.len() > 0).to_numpy()
    known, asked = np.flatnonzero(is_tagged & ~is_held), np.flatnonzero(is_tagged & is_held)
    few = np.sort(np.random.default_rng(0).choice(known, FEW, replace=False))
    worded, name = TrainingOptions(embed_words=embed_words), f"{len(known)} tagged photos"
    rows = [
        *tag_rows(name, photos, known, asked, worded, awards=(False, True)),
        *tag_rows(f"{name}, without the extra", photos, known, asked, TrainingOptions()),
        *tag_rows(f"{FEW} tagged photos", photos, few, asked, worded),
    ]
    header = ["photos asked", "blend", "neighbours", "ratio", "interval"]
    page.table("F1 of five suggested tags", ["learned from", "F1", *header], rows)
    page.table("The share of first places that are right", header, place_rows(photos, is_held))
    page.write()


if __name__ == "__main__":
    main()
