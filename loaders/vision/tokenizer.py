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
        text = unicodedata.normalize("NFKC", text.encode(errors="ignore").decode()).lower()
        if not self._is_gemma:
            text = text.translate(_NO_PUNCTUATION)
        ids = [*self._pieces.encode(" ".join(text.split()))[: self._positions - 1], self._end]
        return ids + [self._padding] * (self._positions - len(ids))
