"""Accuracy beside the usual methods for each task.

Each figure is the mean of three random splits (seeds 0, 1 and 2) made by the protocols of
[evaluate](../evaluating.md): a fifth is hidden, a quarter of the owners' days, a tenth of
flickr-social's favorites. Every method answers the same queries among the same candidates,
through the same selection step. Tags and search ask a sample of 2,000 queries a split, and the
other tasks 10,000 at most.

Each peer is tuned on a validation split, hidden again from the training part of split 0, by
stepping through its grid until no step helps. Popularity breaks its ties and fills up its short
lists. The peers for favorites read favorites alone, and the notes below say what the others read.
Hyperlens runs with its defaults and reads the whole training part. Its features were chosen on
validation splits of these same collections. The best peer is the best on the test splits. An
interval is the middle 95% of the ratio over 1,000 resamples of each split's queries, the same for
both methods.

- "Users with at most 3" are those queries of a task whose user has so few favorites in training.
  Nearly everyone on Last.fm has 50, so a second task, for which the peers are tuned anew, cuts a
  fifth of its users to one, two or three and asks for the rest.
- On flickr-social, NDCG@10 is read off the list of 100.
- On beauty there is one split, cut in time: `future` hides the last tenth, and `next` each user's
  last event, ranked among all items. Its peers read the times too: each weighs the latest
  favorites most and is multiplied by trending.
- On Dresden, the peers read tags, dates, positions and owners, unless that is what is hidden.
  Uploads are hidden by whole days, since one photo of a day gives the others away.
- A tag is specific if at most 5% of the photos have it. "Subjects" hides nothing. It asks for the
  top 10 of every user who has such a tag on a photo, and counts the results that share one.
- For friends, most peers read favorites too. For tags, they read the taggings, and one also who
  favoured each image.
- Machine tags, codes, numbers and stop words are neither suggested nor asked for. A tag that one
  person alone uses may be suggested to that person only. This holds for the peers too.
- A search on Last.fm looks for the images that the user gave the word, with those posts and their
  favorites hidden. What the user is known to have tagged or favoured is evidence, and no candidate.
  The personal peers multiply the tag's counts by ALS or user neighbours over favorites and posts,
  by the likeness to the user's tags and to the images that they gave the word, or by two of these.
- A search on Dresden looks for the user's hidden photos that have a tag. The personal peer reads
  the tags, dates and positions of the user's other photos.
- The first paper's data is not public. Its protocol runs on a part of Dresden of like shape:
  each owner's 12 most viewed tagged photos, for owners with three or more. Dresden has no friends
  or groups, so IRH1 is IRH there.

The data: Last.fm is HetRec 2011 (Cantador, Brusilovsky and Kuflik), whose artists stand in for
images. flickr-social is from DiffNet (Wu and others, 2019). Dresden is the metadata of
CC-licensed Flickr photos published with TagMaps (Alexander Dunkel). beauty is Amazon reviews
(McAuley and others, 2015).
"""

import argparse
import time
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from benchmarks import generated
from benchmarks.contests import CONTESTS, subjects
from benchmarks.contests.contest import FEW, MEASURES, SEEDS
from benchmarks.harness import DATA, ROOT, Page, verdict
from benchmarks.peers.running import peer_hits, remembered, tune
from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from ranking.data.hypergraph import Hypergraph
from ranking.evaluation import evaluate
from ranking.evaluation.metrics import estimate, resampled_means
from ranking.evaluation.plots import curves
from ranking.evaluation.report import CUTS
from ranking.methods import method_named
from ranking.splits.hiding import without_images
from ranking.training.train import in_memory

VALIDATION_SEED = 100
SUMMARY = ["task", "measure", "queries", "method", "score", "best peer", "its score"]
SUMMARY += ["times the peer", "95% interval"]


@cache
def collection(folder):
    return Hypergraph.of(merge(Snapshot(), read([folder])))


@cache
def our_source():
    return [path.read_bytes() for path in sorted(ROOT.glob("ranking/**/*.py"))]


def our_hits(methods, split, depth):
    models = in_memory(split.train)
    data = [table.hash_rows().sum() for table in (split.train.vertices, split.train.hyperedges)]

    def hits(name):
        method = method_named(name, split.task)
        return remembered(split, [], depth, (our_source(), data, name), lambda: (models, method))

    return {name: hits(name) for name in methods}


def play(contest, graph, options):
    """The contest's rows for the summary, and for the table of the peers."""
    depth, methods = contest.depth, () if options.peers else contest.targets
    validation = contest.hide(contest.hide(graph, SEEDS[0]).train, VALIDATION_SEED)
    validation = validation.sample(contest.queries)
    tuned = [(peer, tune(peer, validation, depth, contest.quality)) for peer in contest.peers]
    tests = (contest.hide(graph, seed).sample(contest.queries) for seed in contest.seeds)
    hits, few = [], []
    for split in [validation] if options.validation else tests:
        theirs = {peer.name: peer_hits(peer, best, split, depth) for peer, best in tuned}
        hits.append(theirs | our_hits(methods, split, depth))
        if contest.few:
            kept = split.train.links(Relation.FAVORITE, Kind.USER, Kind.IMAGE)
            few.append(np.diff(kept.indptr)[split.asked[Kind.USER]] <= FEW)
    summary, details = [], []
    for measure in contest.measures:
        scores = [{name: MEASURES[measure](of) for name, of in each.items()} for each in hits]
        summary += ratios(contest, measure, scores)
        for peer, best in tuned:
            chosen = ", ".join(f"{name} {value}" for name, value in best.items())
            details.append([contest.title, measure, peer.name, mean(scores, peer.name), chosen])
        if few and all(rows.any() for rows in few):
            title = f"{contest.title}, users with at most {FEW}"
            part = [{name: v[few[i]] for name, v in each.items()} for i, each in enumerate(scores)]
            summary += ratios(replace(contest, title=title, targets=contest.few), measure, part)
    return summary, details


def mean(scores, name):
    return float(np.mean([each[name].mean() for each in scores]))


def ratios(contest, measure, scores):
    """Each of our methods against the best peer. `scores` has every query's, split by split."""
    peer = max((peer.name for peer in contest.peers), key=partial(mean, scores))
    queries = f"{sum(len(each[peer]) for each in scores):,}"
    rows = []
    for method in (method for method in contest.targets if method in scores[0]):
        pairs = [np.stack([each[method], each[peer]]) for each in scores]
        ours, theirs = sum(resampled_means(pair, seed) for seed, pair in enumerate(pairs))
        score, to_beat = mean(scores, method), mean(scores, peer)
        ratio, low, high = estimate(score / max(to_beat, 1e-9), ours / np.maximum(theirs, 1e-9))
        target = contest.targets[method]
        upper = f"{high:.2f}" if high < 1000 else "∞"  # the peer has no hit in some resamples
        times = (verdict(ratio, target) if target else ratio, f"{low:.2f} to {upper}")
        rows.append([contest.title, measure, queries, method, score, peer, to_beat, *times])
    return rows


def like_the_paper(graph):
    """Each owner's 12 most viewed tagged photos, for the owners who have three."""
    tagged = np.diff(graph.taggings_by_image.indptr) > 0
    kept = (
        graph.table(Kind.IMAGE)
        .select("views", image=pl.int_range(pl.len()), owner=graph.owners)
        .filter(tagged & (graph.owners >= 0))
        .sort("views", descending=True, nulls_last=True, maintain_order=True)
        .filter(pl.int_range(pl.len()).over("owner") < 12, pl.len().over("owner") >= 3)
    )
    return without_images(graph, np.setdiff1d(np.arange(len(tagged)), kept["image"]))


def paper(page, graph, seeds):
    """Add the first paper's table to the page, and give its figures."""
    protocols = ["uploads", "uploads-leaking", "geo"]
    reports = [evaluate(like_the_paper(graph), protocols, seed=seed) for seed in seeds]
    columns = ["ndcg", *(f"f1@{cut}" for cut in CUTS)]
    means = (
        pl.DataFrame([row for report in reports for row in report.rows()])
        .group_by("protocol", "method", maintain_order=True)
        .agg(pl.col(columns).mean())
    )
    header = ["protocol", "method", "NDCG@10", *(f"F1@{cut}" for cut in CUTS)]
    page.table("The first paper's protocol, on Dresden", header, means.rows())
    page.sections.append("![Recall and precision on split 0](accuracy.svg)")
    return curves([reports[0]["uploads"], reports[0]["geo"]])


def arguments():
    parser = argparse.ArgumentParser(
        description="Hits are cached. A run of all tasks reuses them, and writes the page."
    )
    parser.add_argument(
        "tasks", nargs="*", metavar="TASK", help=", ".join([*CONTESTS, "subjects", "paper"])
    )
    parser.add_argument("--peers", action="store_true", help="run only the peers")
    parser.add_argument("--validation", action="store_true", help="leave the test splits alone")
    parser.add_argument("--quick", action="store_true", help="on a tiny generated collection")
    return parser.parse_args()


def main():
    options, page = arguments(), Page("accuracy", __doc__)

    def graph_of(name):
        return collection(generated.million(0.002) if options.quick else DATA / name)

    summary, details = [], []
    for name in options.tasks or CONTESTS:
        if name not in ("subjects", "paper"):
            contest, start = CONTESTS[name], time.process_time()
            if options.quick:
                untuned = [
                    replace(p, grid={k: v[:1] for k, v in p.grid.items()}) for p in contest.peers
                ]
                contest = replace(contest, peers=untuned)
            ours, theirs = play(contest, graph_of(contest.collection), options)
            summary, details = summary + ours, details + theirs
            print(f"{name}: {time.process_time() - start:.0f} s of CPU", flush=True)
    page.table("Against the best peer", SUMMARY, summary)
    page.table("The peers", ["task", "measure", "peer", "score", "tuned to"], details)
    if not options.peers and (not options.tasks or "subjects" in options.tasks):
        page.table(
            "Subjects, on Dresden", subjects.HEADER, subjects.on_subject(graph_of("dresden"))
        )
    if not options.peers and (not options.tasks or "paper" in options.tasks):
        figure = paper(
            page, graph_of("dresden"), [VALIDATION_SEED] if options.validation else SEEDS
        )
        if not (options.tasks or options.validation or options.quick):
            page.write()
            (ROOT / "docs" / "benchmarks" / "accuracy.svg").write_text(figure, encoding="utf-8")


if __name__ == "__main__":
    main()
