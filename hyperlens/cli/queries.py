"""The commands that answer a query and write nothing."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from graph.errors import InputError
from hyperlens.cli.flags import (
    Batch,
    Fresh,
    HomeFlag,
    Images,
    ListFlags,
    Output,
    Places,
    Points,
    Tags,
    Users,
    WalkFlags,
    flag,
)
from hyperlens.output.console import say
from hyperlens.output.rows import Format

if TYPE_CHECKING:
    from hyperlens.api.collection import Collection
    from ranking.lists.answers import Answer

WalkMethod = Annotated[str, flag("blend, irh, irh1, qgso or popular.", metavar="NAME")]
ImageMethod = Annotated[
    str, flag("blend, irh, irh1, qgso, popular, trending or latest.", metavar="NAME")
]
TagMethod = Annotated[str, flag("blend, irh, irh1, qgso, hosvd, rmtf or popular.", metavar="NAME")]
GroupMethod = Annotated[str, flag("blend, irh, qgso or popular.", metavar="NAME")]
SearchMethod = Annotated[str, flag("blend, hosvd, rmtf or plain.", metavar="NAME")]
_WORDS = (
    """What to look for. -word leaves out what has it, and '"a phrase"' must be there as it is."""
)


@dataclass(frozen=True)
class QueryFlags(Output, ListFlags):
    """What every command of this module takes."""

    cursor: Annotated[
        str | None, flag("Get the next page: give the last answer's `next`.", metavar="TEXT")
    ] = None
    batch: Batch = None
    home: HomeFlag = None

    def answer(self, task: str, question: dict[str, Any], **options: Any) -> None:
        from hyperlens.api.encoding import start_on
        from hyperlens.output.lists import write_answers

        options |= {name: getattr(self, name) for name in ListFlags.__annotations__} | self.needs
        if self.batch and any(question.values()):
            raise InputError("With --batch, the queries come from the file alone.")
        if self.batch and self.cursor:
            raise InputError("--cursor goes on from one query's answer, so it takes no --batch.")
        with _opened(self.home) as collection:
            if question.get("words") and options["method"] == "blend":
                start_on(collection.home, question["words"])
            if self.batch:
                answers = _summing_up(collection.batch(self.batch, task, **options))
            else:
                answers = iter([collection.ask(task, question, cursor=self.cursor, **options)])
            first = list(islice(answers, 1))
            for note in () if self.batch else first[0].notes:
                say(note)
            with self.opened() as out:
                write_answers(out, self.chosen, chain(first, answers), collection.home)
            is_watched = self.chosen is Format.TABLE and not self.output and sys.stdout.isatty()
            if is_watched and not self.batch and first[0].next:
                say(f"For the next page, add --cursor {first[0].next}")


def _opened(home: Path | None) -> "Collection":
    from graph.home import Home
    from hyperlens.api.collection import Collection
    from hyperlens.api.workspace import Workspace

    return Collection(Workspace(Home.at(home), one_query=True))


def _summing_up(answers: Iterable["Answer"]) -> Iterator["Answer"]:
    """Pass a batch on, and then give its commonest notes and its number of errors."""
    total = failed = 0
    notes: Counter[str] = Counter()
    for answer in answers:
        total, failed = total + 1, failed + bool(answer.error)
        notes.update(answer.notes)
        yield answer
    for note, count in notes.most_common(3):
        say(f"For {count:,} of the queries: {note}")
    if failed:
        say(f"{failed:,} of {total:,} queries could not be answered.")


def recommend(
    how: QueryFlags,
    walk: WalkFlags,
    user: Users = None,
    place: Places = None,
    near: Points = None,
    image: Images = None,
    tag: Tags = None,
    method: ImageMethod = "blend",
    fresh: Fresh = None,
) -> None:
    """Recommend images for any mix of users, places, images and tags, or what is trending.

    Example: hyperlens recommend --user ana --place Delphi --explain
    """
    question = {"user": user, "place": place, "near": near, "image": image, "tag": tag}
    how.answer("images", question, method=method, fresh=fresh, **vars(walk))


class SearchCommand(TyperCommand):
    """Takes `-black` for a word to leave out, which the parser would read as five short options."""

    # -k20 and -opage.html are options with their values.
    _EXCLUSION = re.compile(r"-(?!-|[kho]$|k[\d=]|o.*[./\\]).+", re.DOTALL)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = (each for each in self.params if isinstance(each, TyperOption))
        take_values = {name for each in options if not each.is_flag for name in each.opts}
        end = args.index("--") if "--" in args else len(args)
        others, exclusions, is_value = list[str](), list[str](), False
        for arg in args[:end]:
            (exclusions if not is_value and self._EXCLUSION.fullmatch(arg) else others).append(arg)
            is_value = not is_value and arg in take_values
        if exclusions and not is_value:
            args = [*others, "--", *args[end + 1 :], *exclusions]
        return super().parse_args(ctx, args)


def search(
    how: QueryFlags,
    words: Annotated[list[str] | None, typer.Argument(help=_WORDS)] = None,
    picture: Annotated[Path | None, flag("A picture to search by.", metavar="FILE")] = None,
    image: Annotated[
        list[str] | None, flag("The id of an image to search by.", "--image", metavar="ID")
    ] = None,
    user: Users = None,
    place: Places = None,
    near: Points = None,
    method: SearchMethod = "blend",
    summary: Annotated[bool, flag("Group the results by what they show.", "--summary")] = False,
) -> None:
    """Find images by words, a picture or both, in the order that suits a user.

    Example: hyperlens search apollo --user nikos
    """
    wanted = {"words": " ".join(words or ()), "picture": picture, "image": image}
    question = {**wanted, "user": user, "place": place, "near": near}
    how.answer("search", question, method=method, summary=summary)


def similar(
    how: QueryFlags,
    image: Annotated[str | None, typer.Argument(help="An image's id, or a picture file.")] = None,
) -> None:
    """Find the images that look like one.

    Example: hyperlens similar 7
    """
    how.answer("similar", {"image": image}, method="visual")


def tags(
    how: QueryFlags,
    walk: WalkFlags,
    image: Images = None,
    user: Users = None,
    method: TagMethod = "blend",
) -> None:
    """Suggest tags for an image, in a user's own words if one is given.

    Example: hyperlens suggest tags --image 7 --user ana
    """
    how.answer("tags", {"user": user, "image": image}, method=method, **vars(walk))


def friends(
    how: QueryFlags, walk: WalkFlags, user: Users = None, method: WalkMethod = "blend"
) -> None:
    """Suggest people to a user.

    Example: hyperlens suggest friends --user ana
    """
    how.answer("friends", {"user": user}, method=method, **vars(walk))


def groups(
    how: QueryFlags, walk: WalkFlags, user: Users = None, method: GroupMethod = "blend"
) -> None:
    """Suggest groups to a user.

    Example: hyperlens suggest groups --user ana
    """
    how.answer("groups", {"user": user}, method=method, **vars(walk))


def place(
    how: QueryFlags,
    walk: WalkFlags,
    image: Images = None,
    user: Users = None,
    method: WalkMethod = "blend",
) -> None:
    """Suggest where an image was taken, or where a user might go.

    Example: hyperlens suggest place --user ana
    """
    how.answer("place", {"user": user, "image": image}, method=method, **vars(walk))


def topics(
    output: Output,
    user: Annotated[str, flag("A user's id.", metavar="ID")],
    home: HomeFlag = None,
) -> None:
    """Show a user's topics and their words.

    Example: hyperlens topics --user ana
    """
    with _opened(home) as collection:
        output.rows(("rank", "weight", "words"), collection.topics(user))
