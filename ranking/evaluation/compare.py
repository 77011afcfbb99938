"""Runs the methods on each protocol, in memory: no stored model is read, and none is written."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from graph.errors import InputError
from graph.progress import step
from graph.snapshot import Snapshot
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Task
from ranking.evaluation.metrics import Hits, SearchEmbedder, estimate, hits_of, resampled_means
from ranking.evaluation.outcomes import FEW_QUERIES
from ranking.evaluation.report import CUTS, Comparison, Outcome, Report
from ranking.evaluation.test_set import GivenAnswers
from ranking.methods import BLEND, METHODS, TRENDING, method_named, methods_for
from ranking.splits import IN_TIME, PROTOCOLS, Split
from ranking.training.provider import TrainingOptions, WordEmbedder
from ranking.training.train import in_memory

QUERIES = 2000  # the interval of a mean NDCG is then about ±0.01
MAX_K = 1000


def evaluate(
    graph: Hypergraph,
    protocols: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    *,
    seed: int = 0,
    k: int = 10,
    test: Snapshot | Hypergraph | None = None,
    queries: int = QUERIES,
    share: float | None = None,
    embed_words: WordEmbedder | None = None,
    embed_search: SearchEmbedder | None = None,
) -> Report:
    """Compare `methods` on `protocols`: by default, all that apply.

    The answers are a random `share` of the collection, or else what `test` holds. Each protocol
    asks a sample of `queries` queries; 0 asks them all.
    """
    _check_names("protocol", protocols or (), PROTOCOLS)
    known = [method.name for method in (*METHODS, TRENDING) if method.name != "visual"]
    _check_names("method", methods or (), known)
    _check_numbers(seed, k, queries, share)
    given = test and GivenAnswers(graph, Hypergraph(test.vertices, test.hyperedges, test.settings))
    comparisons, notes, options = [], [], TrainingOptions(seed=seed, embed_words=embed_words)
    for name in _in_order(protocols, has_test=bool(given)):
        split = given.split(name) if given else PROTOCOLS[name](graph, seed, share)
        if given and (unknown := given.unknown(name)):
            notes.append(f"{name}: left out {unknown:,} test rows with ids that are not loaded.")
        chosen = _chosen(split.task, methods, name in IN_TIME)
        if len(split) and chosen:
            comparisons.append(_compare(name, split, chosen, options, k, queries, embed_search))
        elif protocols:
            lack = "there is nothing to ask for" if chosen else "none of these methods answers it"
            if chosen and name in IN_TIME:
                lack += ", as that needs favorites with times"
            notes.append(f"{name}: {lack}.")
        del split  # before the next is made, as each holds a whole hypergraph
    if not comparisons:
        need = "Evaluating needs favorites, owners, places, friends, groups or tags to hide."
        raise InputError(" ".join(["Nothing to evaluate.", *(notes or [need])]))
    if few := [each.protocol for each in comparisons if each.queries < FEW_QUERIES]:
        notes.append(f"{', '.join(few)}: under {FEW_QUERIES} queries, too few to choose by.")
    return Report(k, seed, tuple(comparisons), tuple(notes))


def _in_order(protocols: Sequence[str] | None, has_test: bool) -> list[str]:
    """The protocols to run. Those in time lead, since a site only ever asks about the future."""
    if not protocols:
        # These differ from another protocol only in what they hide, which a test collection says.
        own_cut = {*IN_TIME, "uploads-days"} if has_test else set()
        protocols = [name for name in PROTOCOLS if "leaking" not in name and name not in own_cut]
    elif has_test and (in_time := [name for name in protocols if name in IN_TIME]):
        raise InputError(f"'{in_time[0]}' makes its own cut. With `test=`, ask for 'favorites'.")
    return sorted(dict.fromkeys(protocols), key=lambda name: name not in IN_TIME)


def _check_names(what: str, names: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"No {what} '{unknown[0]}'. Choose from {', '.join(known)}.")


def _check_numbers(seed: int, k: int, queries: int, share: float | None) -> None:
    if not 1 <= k <= MAX_K:
        raise InputError(f"`k=` must be from 1 to {MAX_K:,}.")
    if seed < 0 or queries < 0:
        raise InputError("`seed=` and `queries=` cannot be negative.")
    if share is not None and not 0 < share < 1:
        raise InputError("`share=` must be between 0 and 1, such as 0.2.")


def _chosen(task: Task, methods: Sequence[str] | None, in_time: bool) -> list[str]:
    """The methods to run, if any. The floor is always among them, and comes first."""
    able = [*methods_for(task), *[TRENDING.name] * in_time]
    chosen = [name for name in able if not methods or name in methods]
    if not methods and task is not Task.IMAGES:  # the paper compares these two on images alone
        chosen = [name for name in chosen if name not in ("irh1", "qgso")]
    floor = TRENDING.name if in_time else "plain" if task is Task.SEARCH else "popular"
    return list(dict.fromkeys([floor, *chosen])) if chosen else []


def _compare(
    name: str,
    whole: Split,
    methods: list[str],
    options: TrainingOptions,
    k: int,
    queries: int,
    embed_search: SearchEmbedder | None,
) -> Comparison:
    split = whole.sample(queries or len(whole), options.seed)
    models = in_memory(split.train, options)
    hits, depth = {}, max(k, *CUTS)
    with step(f"Evaluating {name}", len(methods)) as advance:
        for method in methods:
            sees = split.task is Task.SEARCH and method == BLEND.name and models.state.pictures
            embed = embed_search if sees else None
            hits[method] = hits_of(models, method_named(method, split.task), split, depth, embed)
            advance(1)
    outcomes = sorted(_outcomes(split, hits, k, options.seed), key=lambda each: -each.ndcg.value)
    about = PROTOCOLS[name].about
    return Comparison(name, about, methods[0], len(split), len(whole), tuple(outcomes))


def _outcomes(split: Split, hits: dict[str, Hits], k: int, seed: int) -> list[Outcome]:
    ndcg = np.stack([each.ndcg(k) for each in hits.values()])
    means, resampled = ndcg.mean(axis=1), resampled_means(ndcg, seed)
    behind = resampled[means.argmax()] - resampled
    candidates = split.train.eligible(split.task.target)
    count = int((candidates if split.among is None else candidates & split.among).sum())
    return [
        Outcome(
            method,
            ndcg=estimate(means[i], resampled[i]),
            gain=estimate(means[i] - means[0], resampled[i] - resampled[0]),
            coverage=each.distinct(k) / count,
            precision=tuple(each.precision().mean(axis=0).tolist()),
            recall=tuple(each.recall().mean(axis=0).tolist()),
            f1=tuple(each.f1().mean(axis=0).tolist()),
            ties_with_best=estimate(0, behind[i]).low <= 0,
        )
        for i, (method, each) in enumerate(hits.items())
    ]
