"""The NumPy and the compiled primitives agree to the last bit, and with dense algebra."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from ranking.data import kernels, matrices, primitives
from ranking.data.matrices import PatchedRows, SparseMatrix
from ranking.data.vectors import SparseVector

SEEDS = st.integers(0, 2**32)


def random_matrix(rng, height, width):
    return (rng.random((height, width)) * (rng.random((height, width)) < 0.3)).astype(np.float32)


def random_vector(rng, length):
    indices = rng.permutation(length)[: rng.integers(length + 1)]
    return SparseVector.of(indices, rng.integers(-1, 4, len(indices)) / 3)


def dense(vector, length):
    return vector.at(np.arange(length))


def assert_identical(ours, theirs):
    assert [part.tolist() for part in ours] == [part.tolist() for part in theirs]


@given(SEEDS, st.integers(1, 80), st.integers(0, 12))
def test_both_backends_give_the_same_bits(seed, budget, count):
    rng = np.random.default_rng(seed)
    matrix = csr_array(random_matrix(rng, 15, 20))
    rows, columns = random_vector(rng, 18), random_vector(rng, 24)  # some are past the end
    for name, arguments in {
        "sum_rows": (matrix, rows.indices, rows.values, budget),
        "dot_rows": (matrix, rows.indices, columns.indices, columns.values),
        "top": (columns.indices, columns.values, count, rng.random(24) < 0.7),
    }.items():
        assert_identical(*(getattr(module, name)(*arguments) for module in (primitives, kernels)))


@given(SEEDS)
def test_a_patched_matrix_acts_as_the_whole_one(seed):
    rng = np.random.default_rng(seed)
    base, patch, numbers = random_matrix(rng, 10, 8), random_matrix(rng, 4, 9), [2, 7, 10, 11]
    whole = np.pad(base, [(0, 2), (0, 1)])
    whole[numbers] = patch
    patched = PatchedRows(SparseMatrix(csr_array(base)), np.array(numbers), csr_array(patch))
    rows, columns = random_vector(rng, 12), random_vector(rng, 9)
    by_rows, by_columns = dense(rows, 12) @ whole, whole @ dense(columns, 9)
    assert dense(patched.sum_rows(rows), 9) == pytest.approx(by_rows, abs=1e-5)
    assert patched.dot_rows(np.arange(12), columns) == pytest.approx(by_columns, abs=1e-5)
    assert dense(patched.T.sum_rows(columns), 12) == pytest.approx(by_columns, abs=1e-5)
    assert [dense(patched.row(i), 9).tolist() for i in range(12)] == whole.tolist()


def test_champion_lists_keep_the_largest_cells_of_long_rows(monkeypatch):
    monkeypatch.setattr(matrices, "PRUNED_CELLS", 2)
    matrix = SparseMatrix(csr_array(np.array([[1, 4, 2, 3], [0, 1, 1, 0]], np.float32)))
    assert matrix.champions.csr.toarray().tolist() == [[0, 4, 0, 3], [0, 1, 1, 0]]


def test_a_sample_keeps_the_sum():
    sample = SparseVector.of(range(1000)).sample(100)
    assert (len(sample), sample.sum()) == (91, pytest.approx(1000, rel=0.02))
