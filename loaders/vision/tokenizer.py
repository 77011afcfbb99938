"""Texts as the token ids that a SigLIP model was trained on."""

import string
import unicodedata
from pathlib import Path

from sentencepiece import SentencePieceProcessor

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Tokenizer:
    """SigLIP 2 has Gemma's. The first SigLIP's drops punctuation and pads with its end token."""

    def __init__(self, file: Path, positions: int, is_gemma: bool) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(file))
        self._positions, self._is_gemma = positions, is_gemma
        self._end: int = self._pieces.eos_id()
        self._padding: int = self._pieces.pad_id() if is_gemma else self._end

    def __call__(self, text: str) -> list[int]:
        """Lower-cased, and cut or padded to the model's length."""
        text = _normalised(text)
        if not self._is_gemma:
            text = text.translate(_NO_PUNCTUATION)
        ids = [*self._pieces.encode(" ".join(text.split()))[: self._positions - 1], self._end]
        return ids + [self._padding] * (self._positions - len(ids))

    def knows(self, word: str) -> bool:
        """Whether the word is one token, after a space or not."""
        word = _normalised(word)
        ids = self._pieces.piece_to_id([word, f"▁{word}"])
        return bool(word) and not all(self._pieces.is_unknown(ids))


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text.encode(errors="ignore").decode()).lower()
