"""What follows from a query's users: their nearest neighbours, latent factors and EASE weights."""

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from ranking.blend.latent_factors import SPECTRAL, AlsSpec, SpectralModel, profile
from ranking.blend.terms import Computed, Dot, Latent, LowRankDot, Term
from ranking.data.arrays import Floats
from ranking.data.history import History
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector
from ranking.data.weighting import inverse

PHOTOS = 2_000  # of a user's, which show a taste as well as more would


class UserProfile:
    def __init__(self, history: History) -> None:
        self._history, self._state = history, history.state
        self._interactions = history.state.base.interactions
        self._factors: dict[AlsSpec, Floats] = {}
        self._upload_counts: dict[SparseMatrix, SparseVector] = {}

    # User-based nearest neighbours: those linked to the same things, the rarer the better.

    def _neighbours(self, own: SparseVector, links: SparseMatrix) -> SparseVector:
        if not len(own):
            return own
        weights = links.damp(own.sample(PHOTOS), 0.5, 0.5)
        return links.damped(rows=0.5).T.sum_rows(weights).without(self._history.users)

    @cached_property
    def by_favorites(self) -> SparseVector:
        return self._neighbours(self._history.favorites, self._interactions.favorites)

    @cached_property
    def by_interests(self) -> SparseVector:
        return self._neighbours(self._history.interests, self._interactions.interests)

    @cached_property
    def by_contacts(self) -> SparseVector:
        return self._neighbours(self._history.contacts, self._interactions.contacts)

    @cached_property
    def by_followers(self) -> SparseVector:
        return self._neighbours(self._history.followers, self._interactions.followers)

    @cached_property
    def by_groups(self) -> SparseVector:
        return self._neighbours(self._history.groups, self._interactions.memberships)

    @cached_property
    def by_visits(self) -> SparseVector:
        return self._neighbours(self._history.visits, self._interactions.visits)

    @cached_property
    def contacts_of_contacts(self) -> SparseVector:
        onward = self._interactions.contacts.damped(rows=0.5)
        return onward.sum_rows(self._history.contacts).without(self._history.users)

    # Content

    def upload_counts(self, feature: SparseMatrix) -> SparseVector:
        """The sum of an item feature over the users' own photos."""
        if feature not in self._upload_counts:
            self._upload_counts[feature] = feature.sum_rows(self._history.uploads.sample(PHOTOS))
        return self._upload_counts[feature]

    # ALS

    def als(self, spec: AlsSpec, kind: Kind) -> Term:
        model = self._state.models[spec]
        if spec not in self._factors:
            self._factors[spec] = model.user_factors(self._history)
        return Latent(self._factors[spec], model.factors[kind])

    # The spectral embedding

    @property
    def _spectral(self) -> SpectralModel:
        return self._state.models[SPECTRAL]

    @cached_property
    def _profile(self) -> SparseVector:
        return profile(self._history, activity=0.5, social=1) * self._spectral.scale

    @cached_property
    def _projection(self) -> Floats:
        """The profile's overlap with every user's, projected on each eigenvector."""
        columns = self._spectral.summed(self._spectral.by_column)
        return self._profile.values @ columns.rows(self._profile.indices)

    @cached_property
    def _embedding(self) -> Floats:
        return self._projection * inverse(self._spectral.eigenvalues) * self._spectral.is_broad

    def spectral(self, links: SparseMatrix | None = None) -> Term:
        """Scores users, or the rows of a matrix over users, by their spectral embedding."""
        model = self._spectral
        return Latent(self._embedding, model.summed(links) if links else model.users)

    def spectral_cosine(self, links: SparseMatrix) -> Term:
        """As `spectral`, but normalised, so that it does not matter how active anyone is."""
        direction = self._embedding * self._spectral.eigenvalues**0.5
        length = np.float32(np.linalg.norm(direction) + 1e-30)
        return Latent(direction / length, self._spectral.directions(links))

    # EASE (Steck, 2019) in its dual form: the ridge regression of a profile on all users'. The
    # Gram matrix is inverted along its leading eigenvectors and taken as flat along the rest, so
    # a user's weight is a sparse overlap plus a low-rank correction.

    @cached_property
    def _overlaps(self) -> SparseVector:
        return self._spectral.by_column.sum_rows(self._profile).without(self._history.users)

    @cached_property
    def _correction(self) -> Floats:
        eigenvalues = self._spectral.eigenvalues
        ridge = 1.5 * float(eigenvalues.min()) + 1e-3
        return np.asarray(self._projection * (1.5 * ridge / (eigenvalues + ridge) - 1))

    def ease(self, links: SparseMatrix) -> Term:
        """Scores the rows of a matrix over users by their users' EASE weights."""
        correction = Latent(self._correction, self._spectral.summed(links))
        return LowRankDot(Dot(self._overlaps, links), correction, self.ease_of_users())

    def ease_of_users(self) -> Term:
        """Scores users by their own EASE weights."""
        overlaps, correction = self._overlaps, Latent(self._correction, self._spectral.users)
        return Computed(lambda users: overlaps.at(users) + correction.score(users))
