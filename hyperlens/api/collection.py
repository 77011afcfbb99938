"""A collection's verbs, for Python. Each command is a thin call of one."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from graph.home import Home
from graph.model import Kind
from hyperlens.api import values
from hyperlens.api.asking import PARTS, Asker, question_of
from hyperlens.api.options import Options
from hyperlens.api.values import Ids, Numbers, Source
from hyperlens.api.withholding import following_the_rule, settle_load
from hyperlens.api.workspace import Workspace
from loaders.visibility import public
from ranking.answers import Answer
from ranking.questions import find
from ranking.scoring import Task

if TYPE_CHECKING:
    import networkx

    from hyperlens.api.storing import Stored
    from loaders.load import LoadReport
    from ranking.evaluation import Report


class Collection:
    """One collection. Its database starts at first use, and stays up afterwards.

    The verbs that rank take the parts of a query (`user`, `place`, `near`, `image`, `tag`, each
    one value or several) and the fields of `Options` as keywords. Each verb imports only what it
    needs, so that a single query starts quickly.
    """

    def __init__(self, home: Home) -> None:
        self.home = home
        self.workspace = Workspace(home)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self.workspace.store:
            self.workspace.purger.catch_up()

    def load(self, *sources: Source, **options: Any) -> "LoadReport":
        """Add sources to the collection. The keywords are the options of `hyperlens load`."""
        from hyperlens.api.loading import load

        report = load(self.workspace, sources, options)
        settle_load(self.workspace, report.bad_rows_file)
        return report

    def recommend(self, user: Ids = None, **keywords: Any) -> Answer:
        return self.ask(Task.IMAGES, user=user, **keywords)

    def search(self, words: str, user: Ids = None, **keywords: Any) -> Answer:
        return self.ask(Task.SEARCH, words=words, user=user, **keywords)

    def similar(self, image: Source | int, **keywords: Any) -> Answer:
        """Images that look like the one with this id, or like this file."""
        return self.ask(Task.SIMILAR, image=str(image), **{"method": "visual"} | keywords)

    def suggest_tags(self, image: Ids = None, user: Ids = None, **keywords: Any) -> Answer:
        return self.ask(Task.TAGS, image=image, user=user, **keywords)

    def suggest_friends(self, user: Ids, **keywords: Any) -> Answer:
        return self.ask(Task.FRIENDS, user=user, **keywords)

    def suggest_groups(self, user: Ids, **keywords: Any) -> Answer:
        return self.ask(Task.GROUPS, user=user, **keywords)

    def suggest_place(self, image: Ids = None, user: Ids = None, **keywords: Any) -> Answer:
        return self.ask(Task.PLACE, image=image, user=user, **keywords)

    def ask(self, task: Task | str, **keywords: Any) -> Answer:
        options = Options(**{key: value for key, value in keywords.items() if key not in PARTS})
        return Asker(self.workspace, Task(task), options).one(question_of(keywords))

    def batch(
        self,
        queries: Source | Iterable[Mapping[str, Any]],
        task: Task | str = Task.IMAGES,
        **options: Any,
    ) -> Iterator[Answer]:
        """Answer a table of queries, or mappings such as {"user": "ana"}, in order."""
        if isinstance(queries, str | os.PathLike):
            from hyperlens.api.batch import read_queries

            queries = read_queries(Path(queries), Task(task))
        return Asker(self.workspace, Task(task), Options(**options)).many(map(question_of, queries))

    def rank(
        self,
        user: Ids = None,
        place: Ids = None,
        *,
        stale: bool = False,
        scheduler: str | None = None,
        **options: Any,
    ) -> "Stored":
        """Store a list for every user and geocluster, or for those named, as RECOMMENDED."""
        from hyperlens.api.storing import rank

        named = question_of({"user": user, "place": place})
        with following_the_rule(self.workspace):
            return rank(self.workspace, named, Options(**options), stale, scheduler)

    def train(
        self, ranks: Numbers | None = None, energy: Numbers | None = None, seed: int = 0
    ) -> list[str]:
        """Run the offline stage now, store the users' topics, and name the models."""
        from hyperlens.api.training import train

        with following_the_rule(self.workspace):
            return train(self.workspace, ranks, energy, seed)

    def topics(self, user: str | int) -> list[dict[str, Any]]:
        """A user's topics, the weightiest first, with their words."""
        from ranking.search.models import model

        graph = self.workspace.graph()
        number = find(graph, Kind.USER, str(user))
        return model(self.workspace.context(graph)).topics.table(number).to_dicts()

    def evaluate(
        self,
        protocol: Ids = None,
        method: Ids = None,
        test: Source | None = None,
        **options: Any,
    ) -> "Report":
        """Compare methods on a hidden part of the collection, or on the folder `test`."""
        from hyperlens.api.training import evaluate

        return evaluate(self.workspace, values.ids(protocol), values.ids(method), test, options)

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None, write: bool = False
    ) -> list[dict[str, Any]]:
        """The rows of a query. One that writes is refused, unless `write`."""
        table = self.workspace.store.cypher(query, parameters, write)
        return [dict(zip(table.columns, row, strict=True)) for row in table.rows]

    def info(self) -> dict[str, Any]:
        """Counts by kind, the settings, who is cut off, and what is stale."""
        from hyperlens.api.overview import info

        return info(self.workspace)

    def browse(self, user: str | None = None, image: str | None = None) -> dict[str, str]:
        """The address of Neo4j Browser with a query ready, and how to sign in."""
        from hyperlens.api.overview import browse

        return browse(self.workspace, user, image)

    def to_networkx(
        self, around: Sequence[str] | None = None, radius: int = 1
    ) -> "networkx.Graph[str]":
        """The whole graph, or all within `radius` hyperedges of a vertex such as ("user", "7")."""
        from graph.network import to_networkx

        centre = (Kind(around[0]), str(around[1])) if around else None
        return to_networkx(public(self.workspace.snapshot()), centre, radius)

    def export(self, path: Source) -> None:
        """Write a folder that `load` restores, or a .graphml, .gexf or .npz file."""
        from hyperlens.api.exporting import export

        export(self.workspace, Path(path))

    def forget(
        self, user: Ids = None, image: Ids = None, confirm: Callable[[str], bool] | None = None
    ) -> dict[str, int]:
        """Remove users and images for good, and count what went. `confirm` is asked first."""
        from hyperlens.api.forgetting import forget

        return forget(self.workspace, values.ids(user), values.ids(image), confirm)
