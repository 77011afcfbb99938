"""The default image-text model."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from benchmarks.harness import DATA
from loaders.photos.decoding import upright

SHAPES = ["a red circle", "a blue square", "a green triangle"]


def shapes():
    pictures = [Image.new("RGB", (320, 240), "white") for _ in SHAPES]
    circle, square, triangle = map(ImageDraw.Draw, pictures)
    circle.ellipse((80, 40, 240, 200), "red")
    square.rectangle((80, 40, 240, 200), "blue")
    triangle.polygon([(60, 200), (260, 200), (160, 30)], "green")
    return pictures


@pytest.fixture(scope="module")
def vectors(encoder):
    return encoder.pictures(shapes())


def test_cosines_are_those_of_transformers_in_float32(encoder, vectors):
    expected = [[0.184, 0.076, 0.064], [0.065, 0.177, 0.087], [0.047, 0.058, 0.199]]
    assert encoder.texts(SHAPES) @ vectors.T == pytest.approx(np.array(expected), abs=0.006)
    assert (encoder.scale, encoder.bias) == pytest.approx((112.67, -16.77), abs=0.01)


@pytest.mark.parametrize(
    "texts",
    [
        ["ein roter Kreis", "ein blaues Quadrat", "ein grünes Dreieck"],
        ["красный круг", "синий квадрат", "зелёный треугольник"],
        ["赤い丸", "青い四角", "緑の三角形"],
    ],
)
def test_it_reads_other_languages(encoder, vectors, texts):
    assert (encoder.texts(texts) @ vectors.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_vector_does_not_depend_on_its_batch(encoder, vectors):
    assert (encoder.pictures(shapes()[1:2])[0] == vectors[1]).all()
    assert (encoder.texts(SHAPES[1:2])[0] == encoder.texts(SHAPES)[1]).all()
    assert encoder.pictures([]).shape == encoder.texts([]).shape == (0, encoder.dimensions)


def test_case_spacing_and_unicode_forms_do_not_matter(encoder):
    first, second = encoder.texts(["café au lait", " CAFE\N{COMBINING ACUTE ACCENT}\tau  Lait\n"])
    assert (first == second).all()


def test_it_knows_common_words_and_no_nonsense(encoder):
    assert all(map(encoder.knows, ["Waterfall", "hund", "犬"]))
    assert not any(map(encoder.knows, ["xqzzyv", "", "\udc80"]))


def test_odd_pictures_and_texts_give_unit_vectors(encoder):
    pictures = [Image.new("L", (1, 1)), Image.new("RGBA", (2000, 3)), Image.new("P", (9, 900))]
    texts = ["", "sea " * 1000, "\udc80\x00", "<eos><pad>"]
    for vectors in (encoder.pictures(pictures), encoder.texts(texts)):
        assert vectors.dtype == np.float32
        assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)


@settings(max_examples=10)
@given(st.text())
def test_any_text_gives_a_unit_vector(encoder, text):
    assert np.linalg.norm(encoder.texts([text])) == pytest.approx(1, abs=1e-5)


@pytest.mark.skipif(not (DATA / "ukbench").exists(), reason="needs the public data")
def test_real_photos_of_one_object_are_nearest(encoder):
    files = [DATA / "ukbench" / f"ukbench{n:05}.jpg" for n in (4, 5, 20, 21, 40, 41, 60, 61)]
    vectors = encoder.pictures([upright(file, encoder.side) for file in files])
    others = vectors @ vectors.T - np.eye(len(files))
    assert others.argmax(axis=1).tolist() == [1, 0, 3, 2, 5, 4, 7, 6]
