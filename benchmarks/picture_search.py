"""Search by what pictures show, beside the text search and the image-text model alone.

The photos are those of `benchmarks/labelled_photos.py`. The thresholds and weights were chosen on
its training part, by its categories and by the tags that five or more of its photos have. Its test
part has too few tags to be half tagged by its owners, so rows for all photos stand beside it.

**Accuracy.** Each search is asked without a user and with the default settings. "Text" is the
better of `blend` without embeddings and `plain`. "Model" orders every photo by its cosine with
the words, so it never finds nothing, and has no variety.

| searches | a photo is relevant if | a tagged photo has |
|---|---|---|
| categories | it is in that one of 30 categories | its owner's tags |
| categories as keywords | the same | its categories, as in a catalogue |
| owners' tags | its owner gave it the tag, or its plural | its owner's tags |

Owners' tags are searched among the photos that have tags, of which a random half or all are then
hidden. They are the descriptive ones, of which many still name a place or an occasion. Most photos
are in one category and show several, so on categories a perfect search would stay below 1.

**Finding nothing.** The share of searches with any result, in untagged collections. None of these
words but the categories was used in choosing the thresholds. A model wrote the lists, and an
absent subject may yet be somewhere in a photo. A small collection is a random part of the test
photos, drawn ten times.

**Reading.** Among all photos, half tagged. A typo has one letter left out, doubled, replaced or
swapped. The translations are a model's.

**Planted users.** Those of `benchmarks/planted_users.py`, who each favour up to three categories.
They search for `animal`, `vehicle` or `plant` if they like some kind of it, and for a category at
random. What they already know is left out.

An interval is the middle 95% of a ratio over 1,000 resamples of the searches.
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from benchmarks import labelled_photos
from benchmarks.harness import Page
from benchmarks.planted_users import plant
from benchmarks.words import ratio, typo
from graph.descriptive import is_descriptive
from graph.model import Kind
from graph.snapshot import Snapshot
from hyperlens.api.encoding import texts_of
from loaders.merge import merge
from loaders.tables import Tables, table
from loaders.vision.encoder import open_encoder
from loaders.vision.models import DEFAULT_MODEL
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.engine import Ranker
from ranking.lists.selection import Selection
from ranking.methods import method_named
from ranking.search.prompts import prompts_of
from ranking.search.word_forms import numbers_of
from ranking.training.train import in_memory

ABSENT = (
    "accordion,bagpipes,barber,billiards,croissant,cupcake,fencing,forklift,guitar,harp,karate,"
    "lobster dinner,motorcycle race,omelette,pharmacy,platypus,popcorn,rugby,sloth,stethoscope,"
    "sumo,telescope,toaster,vacuum cleaner,wheelchair,a chef frying eggs,a woman knitting a scarf,"
    "a judge in a courtroom,a crowd at a football match,a plate of noodles"
)
NAMES = (
    "amanda,brian,charlotte,daniel,elena,frank,giulia,henrik,isabel,jason,karen,luca,megan,"
    "nicole,omar,patrick,rachel,stefan,tina,victor"
)
SPANISH = (
    "callejón,astas,bebé,globos,playa,oso,pájaros,barcos,coches,gato,ordenador,coral,perro,pez,"
    "banderas,flores,caballos,hoja,avión,arcoíris,rocas,letrero,nieve,tigre,torre,tren,árbol,"
    "ballenas,ventana,cebra"
)
BROAD = {
    "animal": "antlers bear birds cat dog fish horses tiger whales zebra",
    "vehicle": "boats cars plane train",
    "plant": "flowers leaf tree",
}
DEPTHS = (10, 50)
_vectors = {}


def embedded(texts):
    if absent := [text for text in texts if text not in _vectors]:
        _vectors.update(zip(absent, labelled_photos.text_embeddings(absent), strict=True))
    return {text: _vectors[text] for text in texts}


class Library:
    """Some photos as a collection in memory. Results are rows of `photos`."""

    def __init__(self, photos, tables=None):
        tables = tables or {"images": photos.select("tags", image="id")}
        tables = Tables({name: table(name, rows) for name, rows in tables.items()})
        graph = Hypergraph.of(merge(Snapshot(), tables))
        self.photos, self.vectors = photos, photos["vector"].to_numpy()
        self.blind = in_memory(graph)
        self.seeing = in_memory(graph.with_pictures(photos["id"], self.vectors, DEFAULT_MODEL))
        self._rows = np.argsort(graph.numbers(Kind.IMAGE, photos["id"]))

    def search(self, words, k=10, user=None, among=None):
        vectors = embedded(prompts_of(self.seeing.state, words))
        query = Query(words=words, texts=texts_of(open_encoder(DEFAULT_MODEL), vectors))
        return self._ask(self.seeing, "blend", query, k, user, among)

    def by_text(self, method, words, k, user=None, among=None):
        return self._ask(self.blind, method, Query(words=words), k, user, among)

    def by_model(self, words, k):
        return np.argsort(-self.vectors @ embedded([words])[words])[:k]

    def scores(self, searches, k):
        """Each search's NDCG by the better text search, by the model, and by both."""
        texts = (partial(self.by_text, method) for method in ("plain", "blend"))
        *texts, model, ours = (
            np.array([ndcg(ask(words, k), relevant, k) for words, relevant in searches])
            for ask in (*texts, self.by_model, self.search)
        )
        return max(texts, key=np.mean), model, ours

    def unseen_by(self, user):
        state = self.blind.state
        query = Query({Kind.USER: (state.vertices(Kind.USER).find(user),)})
        return Ranker(Task.IMAGES).request(state, query).allowed

    def _ask(self, models, method, query, k, user, among):
        if user:
            number = models.state.vertices(Kind.USER).find(user)
            query = replace(query, vertices={Kind.USER: (number,)})
        ranker = Ranker(Task.SEARCH, method_named(method, Task.SEARCH), Selection(k, among))
        return self._rows[models.run(lambda state: ranker.rank(state, [query]))[0].numbers]


def ndcg(rows, relevant, k):
    discounts = 1 / np.log2(np.arange(k) + 2)
    return relevant[rows] @ discounts[: len(rows)] / discounts[: relevant.sum()].sum()


def having(photos, column, words):
    held = [set(each) for each in photos[column].to_list()]
    forms = {word: {word, *numbers_of(word)} for word in words}
    return {word: np.array([bool(own & forms[word]) for own in held]) for word in words}


def with_tags(photos, share, column="tags"):
    kept = np.random.default_rng(0).permutation(len(photos)) < share * len(photos)
    return photos.with_columns(tags=pl.when(pl.Series(kept)).then(column).otherwise([]))


def contests(parts, quick):
    """A name, the photos as they are tagged, and the relevant ones for each search."""
    for name, photos in parts.items():
        truth = having(photos, "categories", labelled_photos.categories())
        yield f"categories, {name}", photos, truth
        yield f"categories as keywords, {name}", with_tags(photos, 0.5, "categories"), truth
        yield f"categories, {name}", with_tags(photos, 0), truth
    tagged = photos.filter(pl.col("tags").list.len() > 0)
    counts = Counter(tagged["tags"].explode())
    for name, (least, most) in {"5 or more": (5, np.inf), "3 or 4": (3, 4)}.items():
        words = sorted(w for w, count in counts.items() if least <= count <= most and w.isalpha())
        words = pl.Series(words).filter(is_descriptive(pl.Series(words))).to_list()
        truth = having(tagged, "tags", words[:: 3 if quick else 1])
        for share in (0.5, 0):
            yield f"owners' tags on {name} photos", with_tags(tagged, share), truth


def accuracy(page, parts, quick):
    rows = {k: [] for k in DEPTHS}
    for name, photos, truth in contests(parts, quick):
        library, share = Library(photos), (photos["tags"].list.len() > 0).mean()
        embedded(list(truth))
        for k in DEPTHS:
            text, model, ours = library.scores(truth.items(), k)
            target = None if k > DEPTHS[0] or 0 < share < 0.4 else 1.1 if share else 1
            means = [f"{each.mean():.3f}" for each in (text, model, ours)]
            gain = ratio(ours, max(text, model, key=np.mean), target)
            rows[k].append([name, len(photos), f"{share:.0%}", len(truth), *means, *gain])
    header = ["searches", "photos", "tagged", "asked", "text", "model", "Hyperlens"]
    for k in DEPTHS:
        page.table(f"NDCG@{k}", [*header, "over the better", "interval"], rows[k])


def finding_nothing(page, parts):
    rng, (few, many) = np.random.default_rng(1), (with_tags(each, 0) for each in parts.values())
    letters = list("abcdefghijklmnopqrstuvwxyz")
    nonsense = ["".join(rng.choice(letters, rng.integers(5, 10))) for _ in range(50)]
    spanish = dict(zip(labelled_photos.categories(), SPANISH.split(","), strict=True))
    absent = [ABSENT.split(","), nonsense, NAMES.split(",")]
    embedded([*spanish.values(), *(words for each in absent for words in each)])
    rows = []
    for draws in ([few.sample(30, seed=seed) for seed in range(10)], [few], [many]):
        shares = []
        for library in map(Library, draws):
            present = sorted(library.photos["categories"].explode().unique())
            asked = [present, [spanish[word] for word in present], *absent]
            shares.append([np.mean([len(library.search(w)) > 0 for w in each]) for each in asked])
        rows.append([len(draws[0]), *(f"{share:.0%}" for share in np.mean(shares, axis=0))])
    header = ["photos", "its categories", "in Spanish", "absent subjects", "nonsense", "names"]
    page.table("Searches that find anything", header, rows)


def reading(page, photos):
    library, rng = Library(photos), np.random.default_rng(2)
    truth = having(photos, "categories", labelled_photos.categories())
    variants = {
        "as it is": [(word, word) for word in truth],
        "with a typo": [(typo(w, rng), w) for w in truth if len(w) > 4 for _ in range(3)],
        "in Spanish": list(zip(SPANISH.split(","), truth, strict=True)),
    }
    rows = []
    for name, pairs in variants.items():
        scores = library.scores([(words, truth[meant]) for words, meant in pairs], 10)
        rows.append([name, len(pairs), *(f"{each.mean():.3f}" for each in scores)])
    page.table("Reading: NDCG@10", ["a category", "asked", "text", "model", "Hyperlens"], rows)


def personal(page, photos, users):
    community = plant(photos, seed=0)
    library, rng = Library(photos, community.tables), np.random.default_rng(3)
    truth, rows = having(photos, "categories", labelled_photos.categories()), {}
    for user, interests in list(community.interests.items())[:users]:
        other = str(rng.choice([word for word in truth if word not in interests]))
        searches = {"a category that is not the user's": (other, truth[other])}
        for word, kinds in BROAD.items():
            if liked := [truth[each] for each in interests if each in kinds.split()]:
                searches["a broad word, for the user's own kinds"] = word, np.any(liked, axis=0)
        for name, (words, relevant) in searches.items():
            unseen = library.unseen_by(user)
            lists = (
                library.by_text("blend", words, 10, user, unseen),
                library.search(words, 10, None, unseen),
                library.search(words, 10, user, unseen),
            )
            rows.setdefault(name, []).append([ndcg(each, relevant, 10) for each in lists])
    header = ["search", "asked", "text, for the user", "for anyone", "for the user"]
    means = [[n, len(own), *(f"{x:.3f}" for x in np.mean(own, axis=0))] for n, own in rows.items()]
    page.table("Planted users: NDCG@10", header, means)


def main():
    """`--quick` reads only the training photos, asks fewer tags and writes no page."""
    quick, page = "--quick" in sys.argv, Page("picture_search", __doc__)
    photos = labelled_photos.photos().with_columns(vector=labelled_photos.embeddings())
    parts = {"test": photos.filter(split="test"), "all": photos}
    if quick:
        photos = photos.filter(split="train")
        parts = {"some": photos.sample(300, seed=0), "train": photos}
    accuracy(page, parts, quick)
    finding_nothing(page, parts)
    reading(page, photos)
    personal(page, photos, 40 if quick else 120)
    if not quick:
        page.write()


if __name__ == "__main__":
    main()
