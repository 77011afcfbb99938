"""The options that the verbs share, each defined once for Python, the commands and HTTP."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Self, TypedDict

from graph.progress import note
from hyperlens.api import values
from ranking.data.query import Task
from ranking.data.state import State
from ranking.engine import Ranker
from ranking.feeds.fresh import FRESH
from ranking.lists.cursors import Cursor
from ranking.lists.filters import Filters
from ranking.lists.scores import Method, SolverParameters
from ranking.lists.selection import Selection
from ranking.methods import BLEND, method_named


class ListOptions(TypedDict, total=False):
    """What every verb that ranks takes, besides `method`, `k` and `explain`."""

    among: values.Source | Iterable[str] | None  # only these ids, or a file with one a line
    exclude: values.Source | Iterable[str] | None  # never these
    with_tag: values.Ids  # only images that have all these tags
    license: values.Ids  # only images with one of these licences, in any case and punctuation
    owner: values.Ids  # only images of these users
    exclude_owner: values.Ids  # no images of these users
    within: float | None  # km from `near`, else from `place`, else from `image`
    since: str | date | None  # of the time that an image was taken
    until: str | date | None
    include_seen: bool | None  # what the user already has. By default, only in a search
    per_owner: int | None  # the most images of one owner; 0 is no cap
    fresh: float | None  # the share of a user's list that goes to new uploads; 0.1 by default
    cursor: str | None  # the `next` of the page before
    theta: float | None  # of IRH and QGSO
    gamma: values.Numbers | Mapping[str, float] | None  # of QGSO
    summary: bool  # group a search's results
    compare: bool  # fill `Answer.own`, as a gallery needs


class LoadOptions(TypedDict, total=False):
    """Each is the option of `hyperlens load` that has the same name."""

    encoding: str
    columns: Mapping[str, str]  # our name for a column, and the file's
    events: Mapping[str, str]  # the file's name for a type of event, and ours or "ignore"
    liked_from: float | None
    tag_separator: str | None
    date_order: str | None
    owner: str | None
    bbox: values.Numbers | None
    skip_bad_rows: bool
    include_private: bool
    include_positions: bool
    min_tag_count: int | None
    min_group_size: int | None
    merge_tags: bool | None
    place_size: float | None
    places: int | None
    keep_views: float | None
    vision_model: values.Source | None  # a name, a folder or "none"
    visual: bool
    sync: bool
    confirm: Callable[[str], bool] | None  # asked before a sync removes much


def check_keywords(given: Mapping[str, object], known: type) -> None:
    """Refuse what Python would refuse of a function with those parameters."""
    if unknown := given.keys() - known.__annotations__.keys():
        raise TypeError(f"Got an unexpected keyword argument {min(unknown)!r}.")


@dataclass(frozen=True)
class ListSettings:
    """The options of one call, checked and read."""

    task: Task
    method: Method
    k: int
    explain: bool
    filters: Filters
    parameters: SolverParameters
    cursor: Cursor
    options: ListOptions

    @classmethod
    def of(cls, task: Task, method: str, k: int, explain: bool, options: ListOptions) -> Self:
        check_keywords(options, ListOptions)
        among, exclude = options.get("among"), options.get("exclude")
        filters = Filters(
            None if among is None else values.listed_ids(among),
            () if exclude is None else values.listed_ids(exclude),
            values.ids(options.get("with_tag")),
            values.moment(options.get("since"), "since"),
            values.moment(options.get("until"), "until", end=True),
            values.ids(options.get("license")),
            values.ids(options.get("owner")),
            values.ids(options.get("exclude_owner")),
        )
        chosen, cursor = method_named(method, task), Cursor.read(options.get("cursor"), task.target)
        if options.get("fresh") and (chosen is not BLEND or task is not Task.IMAGES):
            note("`fresh=` is an option of `recommend` and `rank` with `method=` blend.")
        return cls(task, chosen, k, explain, filters, _parameters(method, options), cursor, options)

    def ranker(self, state: State) -> Ranker:
        """It is for the present moment, by which uploads are new."""
        among = None if self.filters == Filters() else self.filters.mask(state, self.task.target)
        given, fresh = self.options, self.options.get("fresh")
        per_owner = given.get("per_owner")
        selection = Selection(
            self.k,
            among,
            given.get("within"),
            given.get("include_seen"),
            0 if per_owner is None and self.filters.owner else per_owner,
            self.cursor,
            FRESH if fresh is None else fresh,
            datetime.now(UTC).replace(tzinfo=None),
        )
        return Ranker(self.task, self.method, selection, self.parameters)


def _parameters(method: str, options: ListOptions) -> SolverParameters:
    theta, gamma = options.get("theta"), options.get("gamma")
    if theta is not None and method not in ("irh", "irh1", "qgso"):
        note("`theta=` is a parameter of `method=` irh, irh1 and qgso.")
    if gamma is not None and method != "qgso":
        note("`gamma=` is a parameter of `method=` qgso.")
    return SolverParameters(theta, None if gamma is None else values.gamma(gamma))
