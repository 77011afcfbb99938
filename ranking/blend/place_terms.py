"""Terms for where an image was taken, from the places of the photos that are like it."""

import numpy as np

from graph.model import Kind
from graph.sphere import EARTH_RADIUS
from ranking.blend.features import QueryContext
from ranking.blend.image_profile import LOOKS_ALIKE, ImageProfile, around, sharpened
from ranking.blend.neighbour_terms import CLOSE, NeighbourVote, photographer
from ranking.blend.terms import Computed, Direct, Term, Vote
from ranking.data.arrays import Floats, Ints
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector

FOLLOWED = 24  # photos, around whose very positions a place is looked for
SPREAD = 250  # metres


def own_by_tags(q: QueryContext, power: float) -> SparseVector:
    """The photographer's other photos. The higher the power, the more the likest count alone."""
    return (q.image.similar_photos(ImageProfile.in_tags) ** power).shares()


def series(q: QueryContext, power: float = 8, floor: float = 0.01) -> SparseVector:
    """The photographer's photos from about the same time, above all if tagged the same."""
    by_tags = q.image.similar_photos(ImageProfile.in_tags).values
    return q.image.similar_photos(ImageProfile.in_time).times(by_tags**power + floor).shares()


def same_upload(q: QueryContext) -> SparseVector:
    by_upload = q.image.similar_photos(ImageProfile.in_upload_time).values
    return q.image.similar_photos(ImageProfile.in_time).times(by_upload).shares()


def placed_alike(q: QueryContext) -> SparseVector:
    alike = q.image.by_tags
    return alike.where(q.items.place_of[alike.indices] >= 0)


def there(q: QueryContext, photos: SparseVector) -> Term:
    return Vote(photos, q.items.places)


def tagged_alike_there(q: QueryContext) -> Term:
    alike, phrase = placed_alike(q), "has {count} similarly tagged photo{s}"
    least = CLOSE[ImageProfile.in_tags]
    return NeighbourVote((alike**4).shares(), q.items.places, alike, least, phrase)


def looks_alike_there(q: QueryContext, sharpness: float) -> Term:
    alike, phrase = q.image.placed_look_alikes, "has {count} similar-looking photo{s}"
    return NeighbourVote(sharpened(alike, sharpness), q.items.places, alike, LOOKS_ALIKE, phrase)


def own_look_alikes_there(q: QueryContext) -> Term:
    alike = q.image.similar_photos(ImageProfile.in_looks)
    phrase = f"{photographer(q)} took {{count}} similar-looking photo{{s}} there"
    return NeighbourVote(sharpened(alike), q.items.places, alike, LOOKS_ALIKE, phrase)


def around_look_alikes(q: QueryContext) -> Term:
    return surroundings(q, q.items.places.sum_rows(sharpened(q.image.placed_look_alikes)))


def usual_places(q: QueryContext) -> Term:
    photos, phrase = (
        q.image.placed_photos,
        f"{photographer(q)} took {{count}} other photo{{s}} there",
    )
    return NeighbourVote(photos.shares(), q.items.places, photos, 0, phrase)


def surroundings(q: QueryContext, places: SparseVector) -> Term:
    return Direct(around(q.state, places))


def around_series(q: QueryContext) -> Term:
    """From the photos' own positions, since one at a cluster's edge speaks for the next too."""
    photos, centres = series(q).top(FOLLOWED), q.state.vertices(Kind.PLACE).positions
    positions = q.items.positions[photos.indices]

    def score(places: Ints) -> Floats:
        chords = np.sqrt(np.maximum(2 - 2 * positions @ centres[places].T, 0))
        return np.asarray(photos.values @ np.nan_to_num(np.exp(-chords * EARTH_RADIUS / SPREAD)))

    return Computed(score)


def located_tags(q: QueryContext) -> SparseMatrix:
    """Tags by places, above all the tags that belong to one place."""
    return q.base.places.located(q.items.tags, 2)


def circumstances(q: QueryContext) -> list[float]:
    """How many photos the day has and how many tags the image, which tell how far to trust each."""
    close = q.image.similar_photos(ImageProfile.in_time).values >= CLOSE[ImageProfile.in_time]
    return [count / (count + 4) for count in (int(close.sum()), len(q.image.tags))]
