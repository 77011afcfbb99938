"""Words: how varied the top of a search is, and how well search bears what people type.

**Variety.** Each of the 25 searches of Div400's development part (Ionescu and others, MediaEval
2013) is asked among its own photos, with no user and the default settings. The set's annotators
marked the relevant photos and put them in clusters of like views. Precision is the share of the
top 10 that is relevant, cluster recall the share of a search's clusters that the top 10 shows, and
F1 their harmonic mean, taken for each search. Hyperlens is not told Flickr's order. Its signals
and their weights were chosen on these same searches, so expect somewhat less on others.

**Variants.** The clean queries are tags that three or more people used, with at least five letters
and nothing else but spaces, drawn at random. An image is relevant if it has the tag. Each variant
is made by rule:

| variant | rule |
|---|---|
| typo | one letter is left out, doubled, replaced or swapped with the next, anywhere but first |
| plural | the English plural of the last word, or its singular if it ends in s |
| filler | "photos of …", "pictures of the …", "a … photo" or "show me some …" |
| missing space | a tag of several words, or two tags of one image, written as one word |

For two tags, the clean query has the space, and an image is relevant if it has both. A variant that
is itself another tag is kept, although no search can tell what was meant.

An interval is the middle 95% of the ratio over 1,000 resamples of the searches.
"""

import sys

import numpy as np
import polars as pl

from benchmarks import generated
from benchmarks.accuracy import collection
from benchmarks.harness import DATA, Page, verdict
from graph.model import Kind, Relation
from ranking.data.arrays import mask_of
from ranking.data.primitives import use_compiled
from ranking.data.query import Query, Task
from ranking.engine import Ranker
from ranking.evaluation.metrics import estimate, resampled_means
from ranking.lists.selection import Selection
from ranking.methods import method_named
from ranking.training.train import in_memory

K = 10
QUERIES = 400  # for each variant and collection
FILLERS = ("photos of {}", "pictures of the {}", "a {} photo", "show me some {}")
LETTERS = list("abcdefghijklmnopqrstuvwxyz")


def top(models, words, method="blend", **selection):
    ranker = Ranker(Task.SEARCH, method_named(method, Task.SEARCH), Selection(K, **selection))
    return models.run(lambda state: ranker.rank(state, [Query(words=words)]))[0].numbers


def ratio(ours, theirs, target=None):
    """The ratio of two means, and its interval."""
    above, below = resampled_means(np.array([ours, theirs]), seed=0)
    value, low, high = estimate(np.mean(ours) / np.mean(theirs), above / below)
    return verdict(value, target) if target else value, f"{low:.2f} to {high:.2f}"


def judged(clusters, shown):
    """Precision, cluster recall and F1. `clusters` has the cluster of each relevant image."""
    seen = [clusters[image] for image in shown if image in clusters]
    precision, recall = len(seen) / K, len(set(seen)) / len(set(clusters.values()))
    return precision, recall, 2 * precision * recall / (precision + recall or 1)


def variety(page, folder):
    graph = collection(folder / "collection")
    models, marks = in_memory(graph), {}
    judgements = pl.read_csv(folder / "judgements.csv", schema_overrides={"image": pl.String})
    for (words,), rows in judgements.sort("flickr_rank").group_by("words", maintain_order=True):
        images = graph.numbers(Kind.IMAGE, rows["image"])
        clusters = {i: c for i, c in zip(images, rows["cluster"], strict=True) if c is not None}
        among = mask_of(graph.count(Kind.IMAGE), images)
        lists = {
            "Flickr's order": images[:K],
            "`plain`": top(models, words, "plain", among=among),
            "`blend`, `--per-owner 0`": top(models, words, among=among, per_owner=0),
            "`blend`": top(models, words, among=among),
        }
        for name, shown in lists.items():
            marks.setdefault(name, []).append(judged(clusters, shown))
    flickr, rows = np.array(marks["Flickr's order"]), []
    for name, each in marks.items():
        times = ratio(np.array(each)[:, 2], flickr[:, 2], 1.2 if name == "`blend`" else None)
        rows.append([name, *np.mean(each, axis=0).tolist(), *times])
    header = ["order", "precision", "cluster recall", "F1", "times Flickr's", "95% interval"]
    page.table("Variety in the top 10", header, rows)


def typo(tag, random):
    at = int(random.integers(1, len(tag) - 1))
    start, letter, rest = tag[:at], tag[at], tag[at + 1 :]
    edits = [rest, letter * 2 + rest, random.choice(LETTERS) + rest, rest[0] + letter + rest[1:]]
    return start + edits[random.integers(len(edits))]


def plural(tag, random):
    if tag.endswith("ies"):
        return tag[:-3] + "y"
    if tag.endswith(("ss", "x", "ch", "sh")):
        return tag + "es"
    if tag.endswith("y") and tag[-2] not in "aeiou":
        return tag[:-1] + "ies"
    return tag[:-1] if tag.endswith("s") else tag + "s"


def filler(tag, random):
    return random.choice(FILLERS).format(tag)


def variants(graph, count):
    """For each variant, its queries: the clean text, the variant's text and the tags meant."""
    random, ids = np.random.default_rng(0), graph.table(Kind.TAG)["id"]
    people = np.diff(graph.links(Relation.TAGGING, Kind.TAG, Kind.USER).indptr)
    is_usable = (people >= 3) & ids.str.contains(r"^\p{L}[\p{L} ]{4,}$").to_numpy()
    tags = random.permutation(np.flatnonzero(is_usable)).tolist()
    for rule in (typo, plural, filler):
        made = [(ids[tag], rule(ids[tag], random), [tag]) for tag in tags]
        yield rule.__name__, [query for query in made if query[0] != query[1]][:count]
    on_images = graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG)
    having, joined = on_images.T.tocsr(), []
    for tag in tags[:count]:
        others = on_images[[random.choice(having[[tag]].indices)]].indices
        others = [int(other) for other in others if is_usable[other] and other != tag]
        meant = [tag] if " " in ids[tag] or not others else [tag, int(random.choice(others))]
        clean = " ".join(ids.gather(meant))
        before, _, after = clean.rpartition(" ")
        joined += [(clean, before + after, meant)] if before else []
    yield "missing space", joined


def ndcg(models, words, is_relevant):
    gains = is_relevant[top(models, words)]
    discounts = 1 / np.log2(np.arange(K) + 2)
    return gains @ discounts[: len(gains)] / discounts[: is_relevant.sum()].sum()


def robustness(page, folders, count):
    rows = []
    for title, folder in folders.items():
        graph = collection(folder)
        models, having = in_memory(graph), graph.links(Relation.TAGGING, Kind.TAG, Kind.IMAGE)
        for name, queries in variants(graph, count):
            scores = []
            for *texts, tags in queries:
                is_relevant = having[tags].sign().sum(axis=0) == len(tags)
                scores.append([ndcg(models, text, is_relevant) for text in texts])
            clean, varied = np.array(scores).T
            means = float(clean.mean()), float(varied.mean())
            rows.append([title, name, len(queries), *means, *ratio(varied, clean, 0.9)])
    header = ["collection", "variant", "searches", "clean", "varied", "kept", "95% interval"]
    page.table("NDCG@10 of variants of a search", header, rows)


def main(quick):
    page = Page("words", __doc__)
    use_compiled()
    if quick:
        robustness(page, {"generated": generated.million(0.002)}, count=10)
        return
    variety(page, DATA / "landmarks")
    folders = {
        "Dresden": DATA / "dresden",
        "landmarks": DATA / "landmarks" / "collection",
        "Last.fm": DATA / "lastfm",
    }
    robustness(page, folders, QUERIES)
    page.write()


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
