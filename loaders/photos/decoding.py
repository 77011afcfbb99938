"""Opening a picture safely: known formats only, within limits, and one error for every fault."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from graph.errors import InputError
from loaders.photos.files import HEIC, BadFile, opened

MAX_PIXELS = 250_000_000
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF"]
_PIXELS_AT_ONCE = 120_000_000  # decoded, over all threads: about 500 MB
_TILE = 1024  # pixels along the side of a part that is converted at once

# Pillow refuses twice its setting. It warns in between, and of each odd EXIF field that it skips.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", module=r"PIL\.")
# glibc keeps freed blocks of up to 32 MB for the thread that had them, and returns larger ones.
Image.core.set_block_size(2**26)  # type: ignore[attr-defined]

with suppress(ImportError):
    from pillow_heif import register_heif_opener

    register_heif_opener()
    FORMATS.append("HEIF")


class _PixelBudget:
    """Makes threads wait for room to decode. A picture larger than the budget is decoded alone."""

    def __init__(self, pixels: int) -> None:
        self._total = self._free = pixels
        self._changed = threading.Condition()

    @contextmanager
    def reserved(self, pixels: int) -> Iterator[None]:
        pixels = min(pixels, self._total)
        with self._changed:
            self._changed.wait_for(lambda: self._free >= pixels)
            self._free -= pixels
        try:
            yield
        finally:
            with self._changed:
                self._free += pixels
                self._changed.notify_all()


_budget = _PixelBudget(_PIXELS_AT_ONCE)


@contextmanager
def picture(source: Path | bytes, side: int | None = None) -> Iterator[ImageFile.ImageFile]:
    """The picture in `source`, with room to decode it. What fails in the block is a BadFile.

    Give `side` to decode a JPEG or a HEIC, which then need be no longer than that.
    """
    with opened(source) if isinstance(source, Path) else io.BytesIO(source) as file:
        try:
            with Image.open(file, formats=FORMATS) as image:
                if side:
                    # A JPEG decodes at up to an eighth of its size, for a fraction of the work.
                    shrink = min(side / max(image.size), 1)
                    width, height = (int(length * shrink) or 1 for length in image.size)
                    image.draft("RGB", (width, height))
                is_decoded = side or image.format not in ("JPEG", "MPO", "HEIF")
                pixels = image.width * image.height if is_decoded else 0
                with _budget.reserved(pixels), closing(image):
                    yield image
        except Image.DecompressionBombError:
            raise BadFile(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels") from None
        except UnidentifiedImageError:
            is_heic = isinstance(source, Path) and source.suffix.lower() in HEIC
            if is_heic and "HEIF" not in FORMATS:
                raise BadFile("HEIC needs the extra `heic`, which is not installed") from None
            raise BadFile("not a JPEG, PNG, WebP, TIFF or HEIC picture") from None
        except Exception as error:  # decoders raise errors of every type on damaged files
            raise BadFile(f"unreadable ({error})") from error


def upright(source: Path | bytes, side: int) -> Image.Image:
    """The picture in RGB, turned as its orientation says, and at most `side` pixels long."""
    with picture(source, side) as file:
        file.load()
        image = _reduced(file, max(file.size) // (2 * side))
        return ImageOps.exif_transpose(shrunk(image, side))


def shrunk(image: Image.Image, side: int) -> Image.Image:
    """At most `side` pixels long, and perhaps changed in place."""
    if max(image.size) > side * min(image.size):  # `thumbnail` could leave it no width at all
        return image.resize((side, 1) if image.width > image.height else (1, side))
    image.thumbnail((side, side))
    return image


def asked_with(source: Path | bytes, side: int) -> Image.Image:
    """`upright` for the picture of a query, whose fault is that of the person who asks."""
    try:
        return upright(source, side)
    except BadFile as fault:
        name = source if isinstance(source, Path) else "The picture"
        raise InputError(f"{name}: {fault}") from fault


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """In RGB. A large picture is converted and shrunk in tiles, so that it is never copied."""
    if factor < 2 or (image.mode == "RGB" and not image.has_transparency_data):
        return _in_rgb(image)
    small = Image.new("RGB", (-(-image.width // factor), -(-image.height // factor)))
    step = factor * max(_TILE // factor, 1)
    for top in range(0, image.height, step):
        for left in range(0, image.width, step):
            box = (left, top, min(left + step, image.width), min(top + step, image.height))
            small.paste(_in_rgb(image.crop(box)).reduce(factor), (left // factor, top // factor))
    small.info = image.info
    return small


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda level: level / 256)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        paper.alpha_composite(image.convert("RGBA"))
        paper.info = image.info
        image = paper
    return image if image.mode == "RGB" else image.convert("RGB")
