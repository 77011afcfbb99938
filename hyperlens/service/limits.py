"""The most that one request may ask for. docs/serving.md states each of these."""

MEGABYTE = 2**20

HEAD_BYTES = 64 * 1024  # the address and the headers
BODY_BYTES = 16 * MEGABYTE
PICTURE_BYTES = 50 * MEGABYTE
BODY_SECONDS = 120  # for a body to arrive
ROWS = 10_000  # in one add, over all its tables
RESULTS = 1_000
TEXT_LENGTH = 2_000  # characters in an id, a name or a date

# How many values a parameter may have. A filter costs little for each id, and a position much.
VALUES = 100
MORE_VALUES = {
    **dict.fromkeys(["user", "image"], 1_000),
    **dict.fromkeys(["among", "exclude", "owner", "exclude_owner"], 100_000),
}

# How many requests of a sort may be waiting or running.
WAITING = 256
WAITING_PICTURES = 16
