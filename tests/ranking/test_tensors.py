"""HOSVD, RMTF and PLSA, against the paper's example, TensorLy and planted structure."""

import csv
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from tensorly.decomposition import tucker

from graph.errors import InputError
from graph.model import Kind, Settings
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.lists.selection import Selection
from ranking.models import hosvd as hosvd_module
from ranking.models.hosvd import hosvd
from ranking.models.plsa import plsa
from ranking.models.rmtf import rmtf
from ranking.training.provider import TrainingOptions
from tests.ranking.running import Trained

CASE = Path(__file__).parents[1] / "cases" / "hosvd"


def dense(fitted):
    return np.einsum("abc,ua,ib,tc->uit", fitted.core, *fitted.factors, optimize=True)


def case():
    settings = Settings(min_tag_count=1, min_group_size=1, merge_tags=False)
    return Hypergraph.of(merge(Snapshot(settings=settings), read([CASE / "collection"])))


def test_the_papers_example_holds():
    graph = case()
    users, images, tags = (graph.table(kind)["id"] for kind in (Kind.USER, Kind.IMAGE, Kind.TAG))
    posts = list(product(range(len(users)), range(len(images))))
    queries = [Query({Kind.USER: (user,), Kind.IMAGE: (image,)}) for user, image in posts]
    models = Trained(graph, options=TrainingOptions(ranks=(2, 4, 4)))
    lists = models.top(queries, Task.TAGS, "hosvd", Selection(include_seen=True))
    cells = {
        (users[user], images[image], tags[int(tag)]): score
        for (user, image), found in zip(posts, lists, strict=True)
        for tag, score in zip(*found, strict=True)
    }
    with (CASE / "expected.csv").open() as file:
        expected = {tuple(row[:3]): float(row[3]) for row in list(csv.reader(file))[1:]}
    assert cells == expected


@given(st.integers(0, 10**6), st.tuples(*[st.integers(1, 5)] * 3))
def test_hosvd_agrees_with_tensorly(seed, ranks):
    tensor = (np.random.default_rng(seed).random((9, 12, 10)) < 0.3).astype(float)
    core, factors = tucker(tensor, ranks, n_iter_max=0, init="svd")
    expected = np.einsum("abc,ua,ib,tc->uit", core, *factors)
    assert dense(hosvd(tensor.nonzero(), tensor.shape, ranks)) == pytest.approx(expected, abs=1e-5)


def test_lanczos_agrees_with_the_whole_decomposition(monkeypatch):
    tensor = np.random.default_rng(0).random((40, 60, 50)) < 0.02
    whole = dense(hosvd(tensor.nonzero(), tensor.shape, (5, 6, 7)))
    monkeypatch.setattr(hosvd_module, "DENSE", 0)
    lanczos = dense(hosvd(tensor.nonzero(), tensor.shape, (5, 6, 7)))
    assert np.abs(lanczos - whole).max() < 1e-5 < whole.max()


def test_energy_chooses_the_least_ranks_that_keep_it():
    tensor = np.random.default_rng(1).random((9, 12, 10)) < 0.3
    shares = (0.8, 0.5, 1.0)
    ranks = hosvd(tensor.nonzero(), tensor.shape, energy=shares).core.shape
    for mode, (rank, share) in enumerate(zip(ranks, shares, strict=True)):
        unfolding = np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)
        squares = np.linalg.svd(unfolding, compute_uv=False) ** 2 / tensor.sum()
        assert squares[: rank - 1].sum() < share <= squares[:rank].sum() + 1e-9


def test_a_rank_past_the_cap_is_refused():
    with pytest.raises(InputError, match="`ranks=` can be 256 at most"):
        hosvd(np.ones((2, 2, 2)).nonzero(), (2, 2, 2), (1, 999, 1))


def dialects(ties=None, seed=0):
    """Even and odd users have their own tag for each of four subjects. User 20 tags nothing."""
    random = np.random.default_rng(0)
    shape = (21, 40, 8)
    users, images = np.nonzero(random.random((20, 40)) < 0.5)
    cells = users, images, images % 4 * 2 + users % 2
    none = [csr_array((0, size), dtype=np.float32) for size in shape]
    social = none[0] if ties is None else csr_array(ties, dtype=np.float32)
    return dense(rmtf(cells, shape, (social, *none[1:]), csr_array((8, 8)), seed)), cells


def test_rmtf_learns_which_tag_a_user_would_give_an_image():
    scores, (users, images, _) = dialects()
    unseen = np.ones((20, 40), bool)
    unseen[users, images] = False
    users, images = unseen.nonzero()
    assert (scores[users, images].argmax(axis=1) == images % 4 * 2 + users % 2).mean() > 0.95


@pytest.mark.parametrize("friend", [0, 1])
def test_rmtf_gives_a_user_without_tags_the_dialect_of_a_friend(friend):
    scores, _ = dialects(ties=np.isin(np.arange(21), [friend, 20])[None])
    assert (scores[20].argmax(axis=1) % 2 == friend).mean() > 0.9


def test_rmtf_is_seeded():
    assert np.array_equal(dialects(seed=3)[0], dialects(seed=3)[0])


def test_rmtf_stays_finite_on_very_long_posts():
    users, images, tags = (np.random.default_rng(0).random((1, 20, 2000)) < 0.5).nonzero()
    none = [csr_array((0, size), dtype=np.float32) for size in (1, 20, 2000)]
    fitted = rmtf((users, images, tags), (1, 20, 2000), tuple(none), csr_array((2000, 2000)))
    assert np.abs(dense(fitted)).max() < 1e3


@given(st.integers(0, 10**6))
def test_plsa_never_loses_likelihood(seed):
    counts = csr_array(np.random.default_rng(seed).poisson(0.4, (60, 25)).astype(np.float32))
    bounds, topics = np.array([0, 5, 5, 30, 60]), np.array([2, 0, 4, 8])
    fits = [plsa(counts, bounds, topics, rounds, seed).likelihoods for rounds in range(1, 20)]
    assert all((after >= before - 1e-9).all() for before, after in pairwise(fits))
    assert fits[-1].sum() > fits[0].sum()


def test_plsa_recovers_planted_topics():
    """Each of 20 users has three of ten topics, of six words each, in shares of 3, 2 and 1."""
    random = np.random.default_rng(0)
    planted = np.array([random.permutation(10)[:3] for _ in range(20)])
    subjects = np.repeat(planted, [30, 20, 10], axis=1).ravel()
    counts = (np.arange(60) // 6 == subjects[:, None]) * (random.random((len(subjects), 60)) < 0.6)
    fit = plsa(csr_array(counts, dtype=np.float32), np.arange(21) * 60, np.full(20, 3))
    found = [
        [set(words[topic, :6] // 6) for topic in np.argsort(-weights)[:3]]
        for weights, words in zip(fit.weights, fit.words, strict=True)
    ]
    right = [
        own == [{topic} for topic in topics] for own, topics in zip(found, planted, strict=True)
    ]
    assert sum(right) >= 19
