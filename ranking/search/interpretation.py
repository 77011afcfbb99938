"""From the text of a search to the words that count, with what was corrected on the way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rapidfuzz.distance import OSA

from ranking.data.text_index import words_of
from ranking.search.compounds import is_unspaced, segments_of
from ranking.search.lexicon import Lexicon
from ranking.search.parsing import MOST_WORDS, Clause, is_filler, is_stop_word, parse
from ranking.search.spelling import reading_of, tag_meant, usual_spelling
from ranking.search.word_forms import numbers_of

MOST_JOINED = 4  # neighbouring words that are also tried as one, besides all of them


@dataclass(frozen=True)
class Word:
    """A word that is looked for."""

    text: str
    is_literal: bool = False  # it was in quotes
    counts: bool = True  # filler does not, but it is still part of the runs of words around it
    same: tuple[str, ...] = ()  # other terms that are as good as the word
    similar: tuple[str, ...] = ()  # terms whose images come after the word's own


@dataclass(frozen=True)
class Interpretation:
    words: list[Word]
    phrases: list[Clause]  # in quotes, so every result has them
    exclusions: list[Clause]
    corrected: str | None  # the whole search, if any of it was changed
    notes: list[str]
    guesses: dict[str, str]  # what each word that was corrected or completed is taken for


def interpret(lexicon: Lexicon, search: str, as_typed: bool = False) -> Interpretation:
    """With `as_typed`, no word is corrected or completed."""
    clauses, is_cut = parse(search)
    wanted = [clause for clause in clauses if not clause.is_excluded]
    typed = [
        Word(segment, clause.is_quoted)
        for clause in wanted
        for word in clause.words
        for segment in (
            segments_of(lexicon, word) if is_unspaced(word) and not clause.is_quoted else [word]
        )
    ][:MOST_WORDS]
    words, changes = (typed, {}) if as_typed else _respelled(lexicon, typed)
    completions = {word.text: word.same[0] for word in words if word.same}
    guesses = {
        text: " ".join(map(lexicon.spelling, meant.split()))
        for text, meant in (completions | changes).items()
    }
    words = _without_filler(lexicon, words[:MOST_WORDS])
    phrases = [clause for clause in wanted if clause.is_quoted]
    exclusions = [clause for clause in clauses if clause.is_excluded]
    notes, corrected = [f"Only the first {MOST_WORDS} words count."] * is_cut, None
    if changes:
        meant = (changes.get(word.text, word.text) for word in typed if not word.is_literal)
        shown = [lexicon.spelling(each) for text in meant for each in text.split()]
        shown += [clause.written(" ".join(clause.words)) for clause in phrases + exclusions]
        corrected = " ".join(shown)
        is_kept = any(word.text in changes and lexicon.has(word.text) for word in words)
        notes.append(f"{'Also showing' if is_kept else 'Showing'} results for “{corrected}”.")
    return Interpretation(words, phrases, exclusions, corrected, notes, guesses)


def runs(words: Sequence[Word]) -> Iterator[tuple[range, str]]:
    """Each run of two or more neighbouring words, the longest first, and its words as one."""
    counted = [at for at, word in enumerate(words) if word.counts]
    short = {
        range(start, end + 1)
        for start in counted
        for end in counted
        if 0 < end - start < MOST_JOINED
    }
    whole = {range(len(words)), range(counted[0], counted[-1] + 1)} if counted else set()
    for run in sorted(short | whole, key=lambda run: (-len(run), run.start)):
        if len(run) > 1:
            yield run, "".join(words[at].text for at in run)


def _respelled(lexicon: Lexicon, typed: list[Word]) -> tuple[list[Word], dict[str, str]]:
    """The words as they were meant, and what each that was mistyped stands for."""
    counted = [at for at, word in enumerate(typed) if not is_filler(word.text)]
    if len(typed) > 1 and counted and not any(word.is_literal for word in typed):
        for start, stop in dict.fromkeys([(counted[0], counted[-1] + 1), (0, len(typed))]):
            texts = [word.text for word in typed[start:stop]]
            if len(texts) > 1 and (meant := tag_meant(lexicon, texts)):
                changes = {old: new for old, new in zip(texts, meant, strict=True) if old != new}
                return [*typed[:start], *map(Word, meant), *typed[stop:]], changes
    in_a_tag = {at for run, term in runs(typed) if lexicon.uses(term) for at in run}
    words, changes = [], {}
    for at, word in enumerate(typed):
        stays = word.is_literal or at in in_a_tag or is_filler(word.text) or is_unspaced(word.text)
        read, meant_text = ([word], None) if stays else _read(lexicon, word.text)
        words += read
        changes |= {word.text: meant_text} if meant_text else {}
    return words, changes


def _read(lexicon: Lexicon, text: str) -> tuple[list[Word], str | None]:
    """The words that one stands for, and their text if that is a correction."""
    is_word = any(lexicon.uses(form) for form in (text, *numbers_of(text)))
    if is_word or (lexicon.tags(text).values == 1).any():
        if not (usual := usual_spelling(lexicon, text)):
            return [Word(text)], None
        other, is_sure = usual
        forms = (other, *numbers_of(other))
        return [Word(text, same=forms) if is_sure else Word(text, similar=forms)], other
    if lexicon.has(text) and (halves := _halves(lexicon, text)):
        return [Word(half) for half in halves], None
    if lexicon.has(text) or not (reading := reading_of(lexicon, text)):
        return [Word(text)], None
    if reading.terms:
        # A word that is one edit from what it finds looks like a typo to whoever typed it.
        close = (term for term in reading.terms if OSA.distance(text, term) == 1)
        return [Word(text, same=reading.terms)], max(close, key=lexicon.uses, default=None)
    return [Word(each) for each in reading.words], " ".join(reading.words)


def _halves(lexicon: Lexicon, pair: str) -> list[str]:
    """The two words of a term that the index has only as neighbours."""
    cuts = ([pair[:at], pair[at:]] for at in range(2, len(pair)))
    halves = max(cuts, key=lambda cut: min(map(lexicon.uses, cut)), default=[])
    return halves if all(map(lexicon.uses, halves)) else []


def _without_filler(lexicon: Lexicon, words: list[Word]) -> list[Word]:
    """Filler counts where there is nothing else, and "photo" in a tag such as `photo booth`."""
    whole = "".join(word.text for word in words)
    is_tag = len(words) > 1 and lexicon.uses(whole) and words_of(lexicon.spelling(whole))
    for is_idle in (is_stop_word if is_tag else is_filler, is_stop_word):
        counts = [word.is_literal or not is_idle(word.text) for word in words]
        if any(counts):
            return [replace(word, counts=each) for word, each in zip(words, counts, strict=True)]
    return words
