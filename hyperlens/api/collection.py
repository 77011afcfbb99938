"""A collection's verbs, for Python. Each command is a thin call of one."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from graph.model import Kind
from graph.network import to_networkx
from hyperlens.api import encoding, evaluating, exporting, overview, precompute, training, values
from hyperlens.api.options import ListOptions, ListSettings, LoadOptions
from hyperlens.api.precompute import RankReport
from hyperlens.api.queries import QueryRunner, question_of
from hyperlens.api.values import Ids, Numbers, Points, Source
from hyperlens.api.withholding import following_the_rule
from hyperlens.api.workspace import Rows, Workspace
from loaders.visibility import public
from ranking.data.query import Task
from ranking.lists.answers import Answer

# Readers, merging and evaluation are imported by their verbs, so that a query starts sooner.
if TYPE_CHECKING:
    import networkx

    from loaders.adding.outcome import AddReport
    from loaders.load import LoadReport
    from ranking.evaluation import Report


class Collection:
    """One collection, from `hyperlens.open`. Its database starts at first use, and stays up.

    Wherever a verb takes an id, it also takes several. `ListOptions` has the filters and the other
    options of the verbs that rank. Threads may share a collection.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.home = workspace, workspace.home

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.workspace.close()

    def load(self, *sources: Source, **options: Unpack[LoadOptions]) -> "LoadReport":
        """Add files and folders to the collection.

        >>> photos.load("images.csv", "events.csv", sync=True)
        """
        from hyperlens.api.loading import load

        return load(self.workspace, sources, options)

    def add(
        self, *, events: Rows = None, images: Rows = None, taggings: Rows = None, **tables: Rows
    ) -> "AddReport":
        """Store a few rows of any tables, all or none, by the rules of `load`.

        >>> photos.add(events=[{"user": "ana", "type": "favorite", "image": "42"}]).created
        """
        given = {"events": events, "images": images, "taggings": taggings}
        return self.workspace.add(given | tables)

    def compact(self) -> None:
        """Derive now what `add` left provisional: geoclusters, spellings and visual links."""
        self.workspace.compact()

    def recommend(
        self,
        user: Ids = None,
        *,
        place: Ids = None,
        near: Points = None,
        image: Ids = None,
        tag: Ids = None,
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Answer:
        """Images for any mix of users, places, positions, images and tags.

        >>> [result.title for result in photos.recommend("ana", place="Delphi", k=3)]
        """
        question = {"user": user, "place": place, "near": near, "image": image, "tag": tag}
        return self.ask(Task.IMAGES, question, method, k, explain, **options)

    def search(
        self,
        words: str = "",
        user: Ids = None,
        *,
        picture: Source | bytes | None = None,
        image: Ids = None,
        place: Ids = None,
        near: Points = None,
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Answer:
        """Images that match some words, a picture or both, in the order that suits a user.

        `picture` is a file or its content, and `image` the id of one in the collection.

        >>> photos.search("apollo", user="nikos", summary=True).groups
        >>> photos.search("at night", image="7")
        """
        question: dict[str, Any] = {"words": words, "user": user, "place": place, "near": near}
        question |= {"picture": picture, "image": image}
        return self.ask(Task.SEARCH, question, method, k, explain, **options)

    def similar(
        self,
        image: Source | int,
        *,
        method: str = "visual",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Answer:
        """Images that look like the one with this id, or like this file.

        >>> photos.similar("7")
        """
        return self.ask(Task.SIMILAR, {"image": str(image)}, method, k, explain, **options)

    def suggest_tags(
        self,
        image: Ids = None,
        user: Ids = None,
        *,
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Answer:
        """Tags for an image, in a user's own words if one is given.

        >>> [result.id for result in photos.suggest_tags(image="7", user="ana")]
        """
        return self.ask(Task.TAGS, {"image": image, "user": user}, method, k, explain, **options)

    def suggest_friends(
        self,
        user: Ids,
        *,
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Answer:
        """People whom a user may know or like.

        >>> photos.suggest_friends("ana", explain=True)[0].why.text
        """
        return self.ask(Task.FRIENDS, {"user": user}, method, k, explain, **options)

    def suggest_groups(
        self,
        user: Ids,
        *,
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Answer:
        """Groups for a user to join.

        >>> photos.suggest_groups("ana", k=3)
        """
        return self.ask(Task.GROUPS, {"user": user}, method, k, explain, **options)

    def suggest_place(
        self,
        image: Ids = None,
        user: Ids = None,
        *,
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Answer:
        """Where an image was taken, or where a user might go.

        >>> photos.suggest_place(image="7")[0].name
        """
        return self.ask(Task.PLACE, {"image": image, "user": user}, method, k, explain, **options)

    def ask(
        self,
        task: Task | str,
        question: Mapping[str, Any],
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Answer:
        """Any of the verbs above, by the name of its task.

        >>> photos.ask("friends", {"user": "ana"})
        """
        settings = ListSettings.of(Task(task), method, k, explain, options)
        return QueryRunner(self.workspace, settings).one(question_of(question))

    def batch(
        self,
        queries: Source | Iterable[Mapping[str, Any]],
        task: Task | str = Task.IMAGES,
        *,
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Iterator[Answer]:
        """Answer many queries in order: mappings, or a file with a query a row.

        >>> list(photos.batch([{"user": "ana"}, {"place": "Oia"}], k=5))
        """
        if isinstance(queries, str | os.PathLike):
            from hyperlens.api.batch import read_queries

            queries = read_queries(Path(queries), Task(task))
        settings = ListSettings.of(Task(task), method, k, explain, options)
        return QueryRunner(self.workspace, settings).many(map(question_of, queries))

    def rank(
        self,
        user: Ids = None,
        place: Ids = None,
        *,
        stale: bool = False,
        scheduler: str | None = None,
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> RankReport:
        """Store a list for every user and geocluster, or for those named, as RECOMMENDED.

        >>> photos.rank(stale=True, k=20).users
        """
        named = question_of({"user": user, "place": place})
        settings = ListSettings.of(Task.IMAGES, method, k, explain, options)
        with following_the_rule(self.workspace):
            return precompute.rank(self.workspace, named, settings, stale, scheduler)

    def train(
        self, ranks: Numbers | None = None, energy: Numbers | None = None, seed: int = 0
    ) -> list[str]:
        """Train every model now, store the users' topics, and name what was trained."""
        with following_the_rule(self.workspace):
            return training.train(self.workspace, ranks, energy, seed)

    def topics(self, user: str | int) -> list[dict[str, Any]]:
        """A user's topics, the weightiest first, with their words."""
        return training.topics(self.workspace, str(user))

    def evaluate(
        self,
        protocol: Ids = None,
        method: Ids = None,
        test: Source | None = None,
        *,
        k: int = 10,
        queries: int = 2000,
        share: float | None = None,
        seed: int = 0,
    ) -> "Report":
        """Compare methods on a hidden part of the collection, or on the folder `test`.

        >>> photos.evaluate("favorites")["favorites"]["blend"].ndcg
        """
        from hyperlens.api.loading import read_snapshot
        from ranking.evaluation import evaluate

        answers = None if test is None else read_snapshot(Path(test))
        graph = self.workspace.version().state.graph
        chosen = values.ids(protocol) or None, values.ids(method) or None
        report = evaluate(
            graph,
            *chosen,
            test=answers,
            k=k,
            queries=queries,
            share=share,
            seed=seed,
            embed_words=self.workspace.models.embed_words,
            embed_search=partial(encoding.with_words, waits=True),
        )
        return evaluating.recorded(self.home, report, share, has_test=test is not None)

    def evaluations(self) -> list[dict[str, Any]]:
        """The scores of this home's past evaluations: a row for each run, protocol and method.

        >>> [(row["at"], row["gain"]) for row in photos.evaluations() if row["method"] == "blend"]
        """
        return evaluating.history(self.home)

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None, write: bool = False
    ) -> list[dict[str, Any]]:
        """The rows of a query. One that writes is refused, unless `write`."""
        table = self.workspace.store.cypher(query, parameters, write)
        return [dict(zip(table.columns, row, strict=True)) for row in table.rows]

    def info(self) -> dict[str, Any]:
        """Counts by kind, the settings, who is cut off, and what is stale."""
        return overview.info(self.workspace)

    def browse(self, user: str | None = None, image: str | None = None) -> dict[str, str]:
        """The address of Neo4j Browser with a query ready, and how to sign in."""
        return overview.browse(self.workspace, user, image)

    def to_networkx(
        self, around: Sequence[str] | None = None, radius: int = 1
    ) -> "networkx.Graph[str]":
        """The whole graph, or all within `radius` hyperedges of a vertex such as ("user", "7")."""
        centre = (Kind(around[0]), str(around[1])) if around else None
        self.workspace.snapshot()  # which purges what was forgotten
        return to_networkx(public(self.workspace.store.snapshot_with_vectors()), centre, radius)

    def export(self, path: Source) -> None:
        """Write a folder that `load` restores, or a .graphml, .gexf or .npz file."""
        exporting.export(self.workspace, Path(path))

    def forget(
        self, user: Ids = None, image: Ids = None, confirm: Callable[[str], bool] | None = None
    ) -> dict[str, int]:
        """Remove users and images for good, and count what went. `confirm` is asked first."""
        from hyperlens.api.forgetting import forget

        return forget(self.workspace, values.ids(user), values.ids(image), confirm)
