"""The words that logs use for each type of event."""

import re

IMAGE_NOUNS = ("photo", "image", "picture", "item", "post", "media")

_ON_IMAGES = {
    "favorite": "favourite fave fav favved like star starred upvote thumbsup thumbup 👍",
    "view": "click read open download pageview seen",
    "dislike": "hide hid hidden notinterested downvote thumbsdown thumbdown 👎",
}
_ON_USERS = {"follow": "", "block": "mute"}


def folded(text: str) -> str:
    """`text` without case and without the marks between its words. A minus sign stays."""
    return re.sub(r"(?<=.)[\s_.:-]+", "", text.strip().casefold())


def _spellings() -> dict[str, str]:
    found: dict[str, str] = {}
    for synonyms, nouns in ((_ON_IMAGES | {"tag": ""}, IMAGE_NOUNS), (_ON_USERS, ("user",))):
        for name, others in synonyms.items():
            verbs = [name, *others.split()]
            past = [{"tag": "tagged"}.get(verb, verb.removesuffix("e") + "ed") for verb in verbs]
            for word in (*verbs, *past, *(f"{verb}s" for verb in verbs)):
                # A tagging is a row of its own table, and a view cannot be taken back.
                forms = {} if name == "tag" else {word: name, f"add{word}": name}
                if name != "view":
                    removals = (f"un{word}", f"remove{word}", f"{word}removed", f"delete{word}")
                    forms |= dict.fromkeys(removals, f"un{name}")
                for form, meaning in forms.items():
                    phrases = (phrase for noun in nouns for phrase in (noun + form, form + noun))
                    found |= dict.fromkeys((form, *phrases), meaning)
    return found


_SPELLINGS = _spellings()


def canonical_type(text: str) -> str | None:
    """The type that `text` stands for, as `Photo Liked` does for favorite. None if unknown."""
    return _SPELLINGS.get(folded(text))
