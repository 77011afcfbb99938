"""What differs between a saved page and the web app: where links lead, and where pictures are."""

import re

from graph.model import Kind
from hyperlens.pages.render import data_url
from loaders.photos.flickr_names import photo_page
from ranking.lists.answers import Result


class Site:
    """The hooks that the macros call. As it stands, it has no pages and no pictures of its own."""

    sheets: str | None = None  # the address of the map's sheets, to which "/Z/X/Y" is added

    def link(self, kind: Kind | str, id: str) -> str | None:
        """The address of a vertex's page. A card without one opens in a dialog."""
        return None

    def has_picture(self, image: Result) -> bool:
        return bool(self.picture(image))

    def picture(self, image: Result, large: bool = False) -> dict[str, str]:
        """The attributes of an image's <img>, or none if it has no picture."""
        address = web_address(image)
        return (
            {"src": address, "loading": "lazy", "referrerpolicy": "no-referrer"} if address else {}
        )

    def given_picture(self, jpeg: bytes) -> dict[str, str]:
        """The attributes of the <img> for a picture that came with the question."""
        return {"src": data_url(jpeg, "image/jpeg")}

    def source(self, image: Result) -> str | None:
        """Where an image is published. Flickr requires that a photo links to its page."""
        address = web_address(image)
        return address and (photo_page(image.owner, image.id) or address)

    def message(self, text: str) -> str:
        """A note or an error, with the options that it names spelled for this reader."""
        return text


def web_address(image: Result) -> str | None:
    """The image's `url`, if it is a web address and so safe to follow."""
    return image.url if image.url and re.match(r"https?://\S", image.url, re.I) else None
