"""Writing a member's text so that no part of it can pass for Lore's own markup."""

import re

# But not an index into a name, as in code. With the bracket first, the search skips ahead quickly.
_LIKE_A_CITATION = re.compile(r"[\[【](?<![A-Za-z_].)( *\d[\d ,，、–-]*)[\]】]")


def quoted(text: str) -> str:
    """Indent further lines, and give bracketed numbers full-width brackets, which cite nothing."""
    return indented(_LIKE_A_CITATION.sub(r"［\1］", text))


def indented(text: str) -> str:
    return "\n  ".join(filter(None, map(str.rstrip, text.splitlines())))
