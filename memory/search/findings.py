"""What the readers of a thorough pass found. It lives only as long as its answer takes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    channel: int
    passage: int
    start: int  # of the decisive words, in the passage's text
    end: int


@dataclass(frozen=True)
class Findings:
    """It holds no text: a prompt takes that from the store, so a finding goes when its line is erased."""

    ranked: tuple[Finding, ...]
    failed: int  # how many parts could not be read
