"""Answers as a page of pictures, with their reasons and a map."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from zlib import crc32

import polars as pl

from graph.descriptive import worded_tags
from graph.home import Home
from graph.model import Kind
from graph.text import at_place
from hyperlens.pages.chart import chart
from hyperlens.pages.render import data_url, render
from loaders.photos.flickr_names import photo_page
from loaders.visual.pictures import thumbnail
from ranking.data.query import Task
from ranking.lists.answers import Answer, Result

HUES = 6  # of the cards that have no picture
MAIN_TAGS = 3  # on such a card
HEADINGS = {
    Task.IMAGES: "Photos",
    Task.SEARCH: "Photos",
    Task.SIMILAR: "Photos",
    Task.TAGS: "Tags",
    Task.FRIENDS: "Friends",
    Task.GROUPS: "Groups",
    Task.PLACE: "Places",
}


def gallery(answers: Iterable[Answer], home: Home) -> str:
    """One HTML file. Local pictures are embedded as thumbnails, and their paths stay out of it."""
    answers = list(answers)
    return render(
        "gallery.html",
        answers=answers,
        main_tags=_MainTags(answers),
        at_place=at_place,
        heading=_heading,
        chart=chart,
        picture=_Pictures(home),
        link=_link,
        hue=lambda result: crc32((result.place or result.id).encode()) % HUES,
    )


def _heading(answer: Answer) -> str:
    """The question in words, such as "Photos for ana near Oia"."""
    asked = answer.question
    parts = {
        "of": [f"“{asked.words}”"] if asked.words else [],
        "for": asked.user,
        "like image" if answer.task.target is Kind.IMAGE else "for image": asked.image,
        "tagged": asked.tag,
        "around": asked.place + asked.near,
    }
    phrases = [f"{lead} {', '.join(values)}" for lead, values in parts.items() if values]
    return " ".join([HEADINGS[answer.task], *phrases])


def _link(result: Result) -> str | None:
    """Where a card leads. Flickr requires that a photo links to its page."""
    address = _address(result)
    return address and (photo_page(result.owner, result.id) or address)


def _address(result: Result) -> str | None:
    """The image's `url`, if it is a web address and so safe to follow."""
    return result.url if result.url and re.match(r"https?://\S", result.url, re.I) else None


class _MainTags:
    """A few tags for each card. Those that most cards have tell none apart, and come last."""

    def __init__(self, answers: list[Answer]) -> None:
        lists = chain(*((a.results, a.own, *(g.results for g in a.groups)) for a in answers))
        cards = {result.id: result for result in chain(*lists) if result.tags}.values()
        counts = Counter(tag for card in cards for tag in card.tags)
        tags = pl.Series(list(counts), dtype=pl.String)
        worded = tags.filter(worded_tags(tags))
        self._is_common = {tag: 2 * counts[tag] > len(cards) for tag in worded}
        uses = {(tag, card.owner) for card in cards for tag in card.tags}
        self._owners = Counter(tag for tag, _ in uses)

    def __call__(self, result: Result) -> list[str]:
        """A tag that neither the title nor another photographer has may be a personal one."""
        title = (result.title or "").lower().replace(" ", "")
        worded = [tag for tag in result.tags if tag in self._is_common]
        vouched = [tag for tag in worded if self._owners[tag] > 1 or tag.replace(" ", "") in title]
        return sorted(vouched or worded, key=self._is_common.__getitem__)[:MAIN_TAGS]


@dataclass(frozen=True)
class _Pictures:
    """The attributes of each image's <img>. A batch repeats images, and embeds each only once."""

    home: Home
    embedded: dict[str, str] = field(default_factory=dict)

    def __call__(self, result: Result) -> dict[str, str]:
        if result.kind is not Kind.IMAGE:
            return {}
        if result.id in self.embedded:
            return {"data-same-as": self.embedded[result.id]}
        if file := thumbnail(self.home, result.id, result.path):
            name = self.embedded[result.id] = f"picture-{len(self.embedded)}"
            return {"id": name, "src": data_url(file.read_bytes(), "image/jpeg")}
        if address := _address(result):
            return {"src": address, "loading": "lazy", "referrerpolicy": "no-referrer"}
        return {}
