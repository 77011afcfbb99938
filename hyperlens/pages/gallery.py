"""Answers as one file of pictures, with their reasons and a map."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from graph.home import Home
from hyperlens.pages.chart import chart
from hyperlens.pages.previews import preview
from hyperlens.pages.render import render
from hyperlens.pages.sheets import sheet
from hyperlens.pages.site import Site, web_address
from loaders.photos.files import BadFile
from loaders.visual.pictures import thumbnail, uploads_folder
from ranking.lists.answers import Answer, Result

MOST_SHEETS = 120  # in one file. A map that lacks one is drawn from a coarser sheet
MOST_LARGE = 30  # pictures in one file. The others are thumbnails


def gallery(answers: Iterable[Answer], home: Home, spelled: Callable[[str], str] = str) -> str:
    """One HTML file. Local pictures are embedded, and their paths stay out of it.

    Notes and errors pass through `spelled`, which may name their options as flags.
    """
    answers = list(answers)
    charts = filter(None, (chart(answer.results, answer.asked) for answer in answers))
    keys = dict.fromkeys(key for each in charts for key in each.sheets())
    coarsest = sorted(keys, key=lambda key: key[0])[:MOST_SHEETS]
    sheets = {"/".join(map(str, key)): sheet(*key) for key in coarsest}
    site = _File(home, spelled)
    return render("gallery.html", bool(sheets), answers=answers, sheets=sheets, site=site)


class _File(Site):
    """Embeds each picture once, however often the page shows it."""

    def __init__(self, home: Home, spelled: Callable[[str], str]) -> None:
        self._uploads, self._spelled = uploads_folder(home), spelled
        self._thumbnail = cache(lambda id, path: thumbnail(home, id, path))
        self._embedded: dict[str, str] = {}

    def message(self, text: str) -> str:
        return self._spelled(text)

    def has_picture(self, image: Result) -> bool:
        return bool(self._thumbnail(image.id, image.path) or web_address(image))

    def picture(self, image: Result, large: bool = False) -> dict[str, str]:
        if not (small := self._thumbnail(image.id, image.path)):
            return super().picture(image)
        if image.id in self._embedded:
            return {"data-same-as": self._embedded[image.id]}
        name = self._embedded[image.id] = f"picture-{len(self._embedded)}"
        return {"id": name, **self.given_picture(self._jpeg(image, small))}

    def _jpeg(self, image: Result, small: Path) -> bytes:
        """An uploaded picture takes the place of the file, and a thumbnail outlasts it."""
        if image.path and len(self._embedded) <= MOST_LARGE and small.parent != self._uploads:
            with suppress(BadFile, OSError):
                return preview(Path(image.path))
        return small.read_bytes()
