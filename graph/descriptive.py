"""The one rule for which tags say what a photo shows.

The others are machine tags, equipment and apps, filing codes, numbers and stop words. They are
stored and can be searched for, but are never a reason, a suggestion, a topic's word or a name.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.stop_words import PHOTO_WORDS, stop_words
from graph.text import any_of, name_key

Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

COMMUNITY = 10  # other taggers, among whom someone would also have used a real word
HABIT = 3  # uses that make a tag part of how one person files photos
_TITLES_READ = 20  # of the images that have a tag
_SHORTEST_NAME = 5  # letters: a shorter one is part of many words

# These patterns read a tag as it is written.
_MACHINE = r"=|^[a-z][a-z0-9_]*:[^ ]|://|^www|@|\.(com|net|org|jpe?g|png)$"
_WORDLESS = r"^[^\p{L}\p{So}]*$|^[a-zα-ωа-я]$|[0-9]°"

# These read it without spaces and punctuation, as Flickr stores it.
_BRANDS = """nikon nikkor coolpix powershot pentax fujifilm finepix fujinon fujichrome panasonic
    lumix minolta konica hasselblad mamiya bronica yashica rollei voigtlander leica summicron
    summilux elmarit zuiko tamron tokina samyang rokinon lensbaby (carl)?zeiss cybershot handycam
    gopro praktica kodachrome ektachrome kodacolor velvia agfa iphone ipad ipod huawei xiaomi
    oneplus xperia googlepixel instagram hipstamatic snapseed vsco photoshop lightroom darktable
    rawtherapee photomatix picasa picnik digikam captureone silverefex hugin autostitch foursquare
    eyefi shozu"""
# Also other things, so they count only alone or before a model: not "canonbury" or "kodakhouse".
_MAKERS = """canon sony olympus sigma kodak ricoh casio samsung nokia motorola ilford polaroid holga
    lomo dji eos adobe gimp dxo android"""
_SERIES = """eos ef rf ixus ixy rebel kiss digital camera lens alpha dsc dslr slt nex ilce pen omd
    om stylus galaxy lumia portra ektar gold trix tmax delta mavic phantom elements
    [a-z]{0,4}[0-9]"""
_MAKERS_OF_MODELS = "fuji apple"  # alone they are a mountain and a fruit
_EQUIPMENT = """d?slr mirrorless (camera|mobile|smart|cell)phone (no|with)?tripod handheld noflash
    (kit|prime|zoom)lens raw jpe?g tiff? sooc exif gps squareformat nofilter"""
_FILING = """(my|our)?(fav|fave|favou?rite)s?
    my(best|top|own)?(photo|pic|picture|shot|work|winner)s?
    mybest bestof to(do|print|sort|edit|delete|upload|review|tag|share|keep) keepers? selects
    (un)?(sorted|edited|tagged|processed|published|rated) (re)?(uploaded|imported|exported|scanned)
    untitled duplicates? rejected cropped resized watermark(ed)? misc(ellaneous)? portfolio
    geo(tagged|coded|tag) autoupload(ed)? mobileuploads? explored? inexplore interestingness
    photo(oftheday|aday) picoftheday potd creativecommons cc ccby[a-z]* publicdomain
    allrightsreserved"""
# What a photo-sharing site's groups ask their members to add.
_PRAISE = """flickr bigfave ^copyright © (photo|picture|shot)[a-z]*awards?$
    (awesome|super|superb|ultimate|perfect|platinum|diamond(class)?)(shot|photo|masterpiece)"""
_RANKED = r"^(in)?explored?$|^interestingness|[0-9](fav|views)"
_CODES = (
    r"[0-9]{4}|(^|[^0-9])0[0-9]",  # a year, a date or a serial number
    r"^[a-z]{1,3}[0-9]|^[0-9]+[a-z]{1,3}$",  # a model or a setting: d40, iso800, 350d
    r"[0-9][^0-9]+[0-9]|[0-9](mm|fav|views|photos|days|weeks)",
    r"(album|batch|card|day|disk|folder|group|part|project|roll|scan|set|trip|week)[0-9]+$",
)
_NOT_CODES = r"^(([0-9]{2})?[0-9]0s|[0-9]{1,3}(st|nd|rd|th)[a-z]+|ww[12]|[23]d|4x4)$"


_NOT_A_SUBJECT = "|".join(
    [
        f"^(?:shot(?:on|with)|taken(?:on|with)|adobe|apple)?{any_of(_BRANDS)}",
        f"^{any_of(_MAKERS)}$|^{any_of(f'{_MAKERS} {_MAKERS_OF_MODELS}')}{any_of(_SERIES)}",
        f"^{any_of(f'{_EQUIPMENT} {_FILING}')}$",
        any_of(_PRAISE),
        *_CODES,
    ]
)


def is_descriptive(texts: pl.Series) -> pl.Series:
    """Which of these tags or lower-case words can describe a photo, going by their text alone."""
    text, joined = pl.col("text"), pl.col("joined")
    says_nothing = (
        text.is_in([*stop_words(), *PHOTO_WORDS])
        | text.str.contains(f"{_MACHINE}|{_WORDLESS}")
        | (joined.str.contains(_NOT_A_SUBJECT) & ~joined.str.contains(_NOT_CODES))
    )
    frame = texts.cast(pl.String).to_frame("text").with_columns(joined=name_key(text))
    return frame.select((~says_nothing).fill_null(False)).to_series()


def is_praise(tags: pl.Series) -> Mask:
    """Which tags are known by their text for a site's awards and rankings."""
    joined = tags.to_frame("text").select(name_key(pl.col("text"))).to_series()
    return joined.str.contains(f"{any_of(_PRAISE)}|{_RANKED}").to_numpy()


def worded_tags(tags: pl.Series) -> Mask:
    """Which of all the `tags` of a collection are descriptive by their text.

    Where every tag is a number, as in an anonymised data set, the numbers stand for words.
    """
    if tags.str.contains(r"^[a-z]*[0-9]+$").all():
        return np.ones(len(tags), bool)
    return is_descriptive(tags).to_numpy(writable=True)


def personal_tags(vertices: pl.DataFrame, image: Ints, user: Ints, tag: Ints) -> Ints:
    """The tags of one person alone that are their signature or their way of filing.

    That nobody else uses a tag tells against it only where many others tag, and at least as much
    as that person. A title that spells the tag out vouches for it. Each tagging's `image`, `user`
    or -1, and `tag` are rows of `vertices`, and so is the result.
    """
    tagger = np.full(vertices.height, -1, user.dtype)
    tagger[tag] = user
    tagger[tag[tagger[tag] != user]] = -1
    own = np.flatnonzero((tagger >= 0) & (np.bincount(tag, minlength=vertices.height) >= HABIT))
    if not len(own):
        return own
    people = vertices.select("name", "id")[tagger[own]].select(name=pl.coalesce(pl.all()))
    text, name = name_key(pl.col("id")), name_key(pl.col("name"))
    signs = text.str.contains(name, literal=True) & (name.str.len_chars() >= _SHORTEST_NAME)
    is_signature = people.with_columns(vertices["id"].gather(own)).select(signs).to_series()
    activity = np.bincount(user + 1)[1:]
    is_doubted = (np.count_nonzero(activity) > COMMUNITY) & (2 * activity[tagger[own]] <= len(tag))
    doubted = own[is_doubted]
    unvouched = np.setdiff1d(doubted, _in_titles(vertices, doubted, image, tag))
    return np.union1d(own[is_signature.to_numpy()], unvouched)


def _in_titles(vertices: pl.DataFrame, tags: Ints, image: Ints, tag: Ints) -> Ints:
    """Those of these `tags` that the title of an image with the tag spells out."""
    is_asked = np.zeros(vertices.height, bool)
    is_asked[tags] = True
    uses = np.flatnonzero(is_asked[tag])
    read = (
        pl.DataFrame({"tag": tag[uses], "title": vertices["title"].gather(image[uses])})
        .drop_nulls()
        .group_by("tag")
        .head(_TITLES_READ)
    )
    read = read.with_columns(text=vertices["id"].gather(read["tag"]))
    title, text = (name_key(pl.col(column)) for column in ("title", "text"))
    return read.filter(title.str.contains(text, literal=True))["tag"].to_numpy()
