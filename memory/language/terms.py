"""Text as the keyword index sees it.

SQLite stems the words. Chinese, Japanese and Korean have no spaces to split at, so they go in as
overlapping pairs of characters. A change to `indexed` needs a migration that fills the index anew.
"""

import re
import unicodedata

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
CJK_RUN = re.compile(f"[{CJK}]+")
_WORD = rf"[^\W_{CJK}]+"
# Digits that punctuation joins are one term: a date, a version, an address.
_TERM = re.compile(rf"[{CJK}]+|\d+(?:[-./:]\d+)+|{_WORD}")
_CODE = re.compile(r"(?<![a-z0-9])(?=[a-z]{1,8}\d|\d{1,3},\d{3})([a-z]*)(\d+(?:\.\d+|,\d{3})*)")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_LEADING_NAME = re.compile(r"@?([^\s:,：，]{1,32})[:,：，]|(?:.*?\s)??@([^\s:,：，]{1,32})")
_QUESTION = re.compile(
    r"[?？]|^(?:@\S+\s+)?(?:who|what|when|where|which|why|how|is|are|do|does|did|can|could)\b|[吗呢谁哪]|什么|怎么|多少",
    re.IGNORECASE,
)
# Rough on purpose: it runs on every message, and only nudges a ranking.
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|january|february|march|april|june|july|august|september|october|november|december|(?:19|20)\d\d"
    r"|(?:last|next|this) (?:week|weekend|month|year|night|morning|spring|summer|autumn|fall|winter))\b"
    r"|[今明昨前后去][天年晚]|[上下本这]个?[周月]|(?:周|星期|礼拜)[一二三四五六日天]|\d[年月日号]"
)

# A private-use character: SQLite takes it for a letter, and no query term holds it.
_IN_TITLE = "\ue000"

STOP_WORDS = frozenset(
    """a about after again all also am an and any anyone are as at be because been before being but by can
    could d did didn do does doesn doing don for from had has have having he her here hers him his how i if
    in into is isn it its just ll lore m me my no not of on or our re s said say she should so some someone
    t tell than that the their them then there these they this those to told too us ve very was wasn we
    were what when where which while who whom whose why will with would you your
    anybody asked discussed mentioned somebody suggested talked""".split()  # noqa: SIM905
)
# Particles and question words. They split a run, since a pair that straddles one is no word.
_STOP_CJK = re.compile(
    "有人|别人|提到|当时|为什么|什么时候|什么|怎么样|怎么|如何|哪些|哪个|哪里|多少|是否|我们|你们|他们|[的了吗呢吧哪谁]"
)


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def as_typed(text: str) -> str:
    """The text in lower case, with straight quotes and single spaces, as somebody would retype it."""
    return " ".join(fold(text).translate(_STRAIGHT_QUOTES).split())


def indexed(text: str) -> str:
    """The text as it goes into the index.

    The last character of a CJK run also stands alone, so that every character begins a term. "A2024", "v2.14"
    and "12,500" go in a second time, as "a 2024", "v 2.14" and "12500".
    """
    folded = fold(text)
    paired = CJK_RUN.sub(lambda run: f" {' '.join(_pairs(run[0]))} {run[0][-1]} ", folded)
    return " ".join(
        [paired, *(f"{letters} {digits.replace(',', '')}" for letters, digits in _CODE.findall(folded))]
    )


def titled(text: str) -> str:
    """The words marked as a title's, so that they are looked up apart from a message's own."""
    return re.sub(r"[^\W_]+", rf"{_IN_TITLE}\g<0>", text)


def query_terms(text: str) -> list[str]:
    """The terms worth looking for, once each. Stop words count only where there is nothing else."""
    folded = fold(text)
    terms = [term for term in _terms(_STOP_CJK.sub(" ", folded)) if term not in STOP_WORDS]
    return list(dict.fromkeys(terms or _terms(folded)))


def match(term: str) -> str:
    """The FTS5 query for one term, which holds no quote mark and so is never syntax."""
    return f'"{term}"*' if len(term) == 1 and CJK_RUN.match(term) else f'"{term}"'


def addressee(text: str) -> str | None:
    """The first word of the name in "Mei: ...", "Mei, ..." or "... @Mei"."""
    found = _LEADING_NAME.match(text)
    return fold(found[1] or found[2]) if found else None


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


def names_a_time(text: str) -> bool:
    return bool(_TIME.search(text.lower()))


def _terms(folded: str) -> list[str]:
    runs = _TERM.findall(folded)
    return [term for run in runs for term in ((_pairs(run) or [run]) if CJK_RUN.match(run) else [run])]


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]
