"""Other forms of a word: its English singular or plural, and the words with its stem."""

import re
import unicodedata

from Stemmer import Stemmer

from ranking.search.lexicon import Lexicon
from ranking.search.parsing import is_stop_word

SHORTEST = 3  # letters of a singular or a stem
LONGEST_ENDING = 4  # letters
MOST_FORMS = 6

# Snowball's stemmers, by the script that they read. A collection's languages are not known.
_LANGUAGES = {
    "LATIN": "english german french spanish italian portuguese dutch swedish",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
    "ARMENIAN": "armenian",
}
# These take a letter or two off so many words of the others that they are only a last resort.
_MORE_LANGUAGES = {"LATIN": " danish finnish hungarian romanian turkish polish czech"}
# A singular's ending, the plural's, and what must stand before them. No stemmer knows most of them.
_PLURALS = [
    ("", "s", r"[^s]$"),
    ("", "es", r"(s|x|z|ch|sh|o)$"),
    ("y", "ies", r"[^aeiou]$"),
    ("f", "ves", r"(l|ea|oa|ie|oo|ar)$"),
    ("ife", "ives", r"(kn|w|l)$"),
    ("man", "men", r"^$|..$"),
    ("ouse", "ice", r"m$|^l$"),
    ("oose", "eese", r"g$"),
    ("oot", "eet", r"f$"),
    ("ooth", "eeth", r"t$"),
    ("child", "children", ""),
    ("person", "people", ""),
    ("ox", "oxen", r"^$|k$"),
    ("us", "i", r"(ct|ng|op|am|ol|ul)$"),
    ("a", "ae", r"...$"),
]


def numbers_of(word: str) -> list[str]:
    """What may be the English plural or singular of a word. Most are no words at all."""
    found = []
    for singular, plural, before in _PLURALS:
        for old, new in ((singular, plural), (plural, singular)):
            if word.endswith(old) and re.search(before, stem := word.removesuffix(old)):
                found += [stem + new] if len(stem + singular) >= SHORTEST or singular else []
    return [form for form in found if not is_stop_word(form)] if word.isascii() else []


def same_stem(lexicon: Lexicon, word: str) -> list[str]:
    """The most used words that some language's stemmer takes for forms of this one."""
    if len(word) <= SHORTEST or not word.isalpha():
        return []
    found: set[str] = set()
    script = unicodedata.name(word[0], "?").split()[0]
    more = (
        "" if lexicon.uses(word) or len(word) <= SHORTEST + 1 else _MORE_LANGUAGES.get(script, "")
    )
    for language in (_LANGUAGES.get(script, "") + more).split():
        stemmer = Stemmer(language, 0)  # threads may not share one
        if len(stem := stemmer.stemWord(word)) < max(SHORTEST, len(word) - LONGEST_ENDING):
            continue
        # A stem's last letter may be one that the word lacks, as in `citi`.
        alike = lexicon.starting_with(stem[: max(len(stem) - 1, SHORTEST)])
        alike = [other for other in alike if len(other) <= len(stem) + LONGEST_ENDING]
        stems = stemmer.stemWords(alike)
        found.update(other for other, its in zip(alike, stems, strict=True) if its == stem)
    forms = (form for form in found if form != word and not is_stop_word(form))
    return sorted(forms, key=lambda form: (-lexicon.uses(form), form))[:MOST_FORMS]
