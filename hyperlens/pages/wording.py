"""The words of a page: names, headings, filters, and what to try when a list is empty."""

import re
from collections.abc import Sequence
from itertools import accumulate

from graph.model import Kind
from graph.text import at_place
from ranking.data.query import Task
from ranking.lists.answers import Answer, Result

LISTED = 3  # names in a heading
GIST = 80  # characters of a reason on a card with a picture
_HASH = re.compile(r"[0-9a-f-]{16,}", re.I)
_NUMBER = re.compile(r"\d+(@N\d+)?")
_CHECKSUM = re.compile(r"(?<=.)-[0-9a-f]{12}$")  # what a photo's id adds to its file's name
_CAMERA_NAME = re.compile(r"(_?[A-Z]{1,4}[_ -]?\d{4,}(?<!\s\d{4})(\.\w+)?)?")  # but not "NYC 2010"
_NOUNS = {Kind.IMAGE: "photo", Kind.USER: "user", Kind.GROUP: "group", Kind.PLACE: "place"}
_HEADINGS = {
    Task.TAGS: "Tags",
    Task.FRIENDS: "People",
    Task.GROUPS: "Groups",
    Task.PLACE: "Places",
}
_FILTERS = {
    "with_tag": "tagged {}",
    "license": "licensed {}",
    "owner": "by {}",
    "exclude_owner": "not by {}",
    "within": "within {} km",
    "since": "taken since {}",
    "until": "taken until {}",
    "among": "among the given ids",
    "exclude": "without the given ids",
}
_NEXT_STEPS = {
    Task.IMAGES: "Ask for another user or place, or load more favorites and photos.",
    Task.SEARCH: "Check the spelling, or try fewer or more general words.",
    Task.SIMILAR: "Nothing in the collection looks like it. Try another photo, or search by words.",
    Task.TAGS: "Tags come from a photo's title, place and look-alikes. Give it a title or a tag.",
    Task.FRIENDS: "People are found through favorites, tags and groups. Load more of those.",
    Task.GROUPS: "Groups are found through their members. Load more memberships.",
    Task.PLACE: "Places come from photos that have positions. Load more of those.",
}
METHODS = {
    "blend": "many signals, weighed into one score",
    "irh": "a personalised PageRank over the hypergraph",
    "irh1": "IRH without friendships, follows and groups",
    "qgso": "ranking on the hypergraph with a group lasso penalty",
    "hosvd": "a higher-order SVD of who gave which tag to which photo",
    "rmtf": "a tensor factorisation of who gave which tag to which photo",
    "plain": "the words alone, the same for everyone",
    "popular": "the most liked, the same for everyone",
    "trending": "the most liked lately, the same for everyone",
    "latest": "the newest first",
    "visual": "what the pictures look like",
}


def name(result: Result) -> str:
    """What a card is called."""
    given = (result.title or result.name or "").strip()
    if goes_by_tags(result):
        return ", ".join(result.main_tags)
    if given:
        return given
    if result.kind is Kind.IMAGE and _HASH.fullmatch(result.id):
        return "Untitled photo"
    words = by_id(result.kind, result.id)
    return words if result.id.startswith(words) else words[0].upper() + words[1:]


def goes_by_tags(result: Result) -> bool:
    """A photo without a title, or with its camera's file name for one, is known by its tags."""
    is_untitled = _CAMERA_NAME.fullmatch((result.title or "").strip())
    return bool(result.kind is Kind.IMAGE and result.main_tags and is_untitled)


def by_id(kind: Kind, id: str) -> str:
    """An id as it reads in a sentence: "ana", but "user 42", and a hash by its start."""
    if kind is Kind.TAG or not (_HASH.fullmatch(id) or _NUMBER.fullmatch(id)):
        return _CHECKSUM.sub("", id) if kind is Kind.IMAGE else id
    return f"{_NOUNS[kind]} {id[:6] if _HASH.fullmatch(id) else id}"


def owner(image: Result) -> str | None:
    """Who took it, unless all that is known is a hash."""
    if image.owner_name or not image.owner or _HASH.fullmatch(image.owner):
        return image.owner_name
    return by_id(Kind.USER, image.owner)


def place_lead(place: str) -> str:
    """What joins a place to a byline: "in", but not before "near Oia" or "2 km N of Arezzo"."""
    return "·" if at_place(place) == place else "in"


def gist(reason: str) -> str:
    """As many of a reason's whole phrases as suit a card, and at least the first."""
    first, *others = accumulate(reason.split("; "), lambda start, phrase: f"{start}; {phrase}")
    return max([first, *(text for text in others if len(text) <= GIST)], key=len)


def map_label(place: str | None) -> str:
    """Gives "Zwinger" for "Zwinger, Dresden", and nothing for a place that is only near another."""
    return place.split(",")[0] if place and at_place(place) != place else ""


def position(result: Result) -> str | None:
    if result.lat is None or result.lon is None:
        return None
    north, east = "NS"[result.lat < 0], "EW"[result.lon < 0]
    return f"{abs(result.lat):.4f}° {north}, {abs(result.lon):.4f}° {east}"


def heading(answer: Answer) -> str:
    """The question in words, such as "Photos of “sunset” for Ana Lima around Oia"."""
    question = answer.question
    parts = {
        "of": [f"“{answer.corrected or question.words}”"] if question.words else [],
        "like" if answer.task.target is Kind.IMAGE else "for": _images(answer),
        "tagged": question.tag,
        "around": [*_places(answer), *(point.replace(",", ", ") for point in question.near)],
    }
    phrases = [f"{lead} {_listed(names)}" for lead, names in parts.items() if names]
    if question.user:
        is_about_image = question.image and answer.task.target is not Kind.IMAGE
        phrases.append(f"{', as suggested to' if is_about_image else 'for'} {users(answer)}")
    noun = _HEADINGS.get(answer.task, "Photos")
    return noun + "".join(p if p[0] == "," else f" {p}" for p in phrases or ["for everyone"])


def users(answer: Answer) -> str:
    names = {user.id: user.name for user in answer.asked if user.kind is Kind.USER}
    return _listed([names.get(id) or by_id(Kind.USER, id) for id in answer.question.user])


def _images(answer: Answer) -> list[str]:
    titles = {image.id: image.title for image in answer.asked if image.kind is Kind.IMAGE}
    ids = answer.question.image
    named = [f"“{titles[id]}”" if titles.get(id) else by_id(Kind.IMAGE, id) for id in ids]
    return [*named, "your picture"] if "picture" in answer.question.to_dict() else named


def _places(answer: Answer) -> list[str]:
    """A place that was asked for by its name keeps that, since it may span many geoclusters."""
    names = {place.id: place.name for place in answer.asked if place.kind is Kind.PLACE}
    return [(names.get(text) or text).removeprefix("near ") for text in answer.question.place]


def _listed(names: Sequence[str]) -> str:
    if len(names) > LISTED:
        names = [*names[: LISTED - 1], f"{len(names) - LISTED + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def filters(answer: Answer) -> list[str]:
    """Each filter as a phrase, such as "within 5 km"."""
    given = ((key, _value(value)) for key, value in answer.filters.items())
    return [_FILTERS[key].format(text) for key, text in given if text]


def _value(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def next_step(answer: Answer) -> str:
    """What to try when nothing was found."""
    if active := filters(answer):
        return f"Try it without a filter: {'; '.join(active)}. {_NEXT_STEPS[answer.task]}"
    return _NEXT_STEPS[answer.task]
