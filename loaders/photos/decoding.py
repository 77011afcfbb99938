"""Opening a picture safely: known formats only, within limits, and one error for every fault."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from loaders.photos.files import HEIC, BadFile, opened

MAX_PIXELS = 250_000_000
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF"]

# Pillow refuses twice its setting. It warns in between, and of each odd EXIF field that it skips.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", module=r"PIL\.")

with suppress(ImportError):
    from pillow_heif import register_heif_opener

    register_heif_opener()
    FORMATS.append("HEIF")


@contextmanager
def picture(path: Path) -> Iterator[ImageFile.ImageFile]:
    """The picture at `path`, not yet decoded. Whatever fails within the block is a BadFile."""
    with opened(path) as file:
        try:
            with Image.open(file, formats=FORMATS) as image:
                yield image
        except Image.DecompressionBombError:
            raise BadFile(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels") from None
        except UnidentifiedImageError:
            if path.suffix.lower() in HEIC and "HEIF" not in FORMATS:
                raise BadFile("HEIC needs the extra `heic`, which is not installed") from None
            raise BadFile("not a JPEG, PNG, WebP, TIFF or HEIC picture") from None
        except Exception as error:  # decoders raise errors of every type on damaged files
            raise BadFile(f"unreadable ({error})") from error


def upright(path: Path, side: int) -> Image.Image:
    """The picture in RGB, turned as its orientation says, and at most `side` pixels long."""
    with picture(path) as file:
        # A JPEG decodes at up to an eighth of its size, for a fraction of the work.
        shrink = min(side / max(file.size), 1)
        file.draft("RGB", (int(file.width * shrink) or 1, int(file.height * shrink) or 1))
        image = _in_rgb(file)
        image.thumbnail((side, side))
        return ImageOps.exif_transpose(image)


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda level: level / 256)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        paper.alpha_composite(image.convert("RGBA"))
        paper.info = image.info
        image = paper
    return image if image.mode == "RGB" else image.convert("RGB")
