"""Whether a text holds some words literally, which is how a request to forget finds it."""

import hashlib
import secrets
from functools import cache

from opencc import OpenCC

from memory.language.terms import CJK_RUN, as_typed


def comparable(text: str) -> str:
    """The text in one case, spacing, style of quote and Chinese script, for comparing."""
    return CJK_RUN.sub(lambda run: "".join(map(_simplified, run[0])), as_typed(text))


def fingerprint(words: str) -> str:
    """A salted hash by which `holds_any` finds the words, so that they need not be stored."""
    wanted, salt = comparable(words), secrets.token_hex(8)
    return f"{len(wanted)}:{salt}:{_digest(salt, wanted)}"


def holds_any(text: str, fingerprints: list[str]) -> bool:
    plain = comparable(text) if fingerprints else ""
    return any(
        _digest(salt, plain[start : start + int(length)]) == digest
        for length, salt, digest in (one.split(":") for one in fingerprints)
        for start in range(len(plain) - int(length) + 1)
    )


def _digest(salt: str, words: str) -> str:
    return hashlib.blake2s(f"{salt}{words}".encode(errors="replace"), digest_size=8).hexdigest()


@cache
def _simplified(character: str) -> str:
    """One at a time, so that a phrase is converted alike wherever it stands."""
    return str(_converter().convert(character))


@cache
def _converter() -> OpenCC:
    return OpenCC("t2s")
