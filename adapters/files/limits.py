"""How much of a file is read, and the error for a file that is not."""

from typing import Literal

from memory.errors import LoreError

MAX_FILE_BYTES = 20_000_000
MAX_TEXT_CHARS = 1_000_000
MAX_TABLE_CHARS = 8_000_000  # with the rows of tables: 50,000 rows of 160 characters
# A zip, a merged cell or a shared string lets a small file repeat its text without end. Real ones do not.
TEXT_OF_ANY_FILE = 200_000
TEXT_PER_BYTE = 20
SECTION_CHARS = 200  # what storing a section costs beside its text: a row, a place and a vector
MAX_PLACE_CHARS = 100  # each passage repeats its place
MAX_UNPACKED_BYTES = 100_000_000  # an Office file is a zip
MAX_PAGES = 500  # of a PDF; also slides and sheets
MAX_CELLS = 5_000_000  # of one table, with the empty ones among its rows and columns
MAX_PICTURES = 20  # of one file; each costs a model's reading
MAX_PIXELS = 50_000_000  # a phone's largest photograph
MAX_SIDE_PIXELS = 65_000  # each row costs memory of its own
MAX_HTML_DEPTH = 250  # past 256, the parser drops the rest of the page without a word
MAX_EMAIL_DEPTH = 3  # e-mails attached to e-mails
# For the work that no size predicts.
MAX_SECONDS = 30
MAX_MEMORY_BYTES = 1_000_000_000

Reason = Literal["too_large", "unsupported", "damaged", "password", "empty"]


class UnreadableFile(LoreError):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason: Reason = reason

    def __reduce__(self) -> tuple[type["UnreadableFile"], tuple[Reason, str]]:
        return UnreadableFile, (self.reason, str(self))


def at_most(amount: float, limit: float, unit: str) -> None:
    if amount > limit:
        raise too_large(limit, unit)


def too_large(limit: float, unit: str) -> UnreadableFile:
    return UnreadableFile("too_large", f"The file is over the limit of {limit:,} {unit}; use a smaller one.")


def damaged() -> UnreadableFile:
    return UnreadableFile("damaged", "The file is damaged; open it and save it again.")


def locked() -> UnreadableFile:
    return UnreadableFile("password", "The file needs a password; save a copy without one.")
