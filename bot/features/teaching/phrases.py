"""The plain words in which members teach and correct Lore. In doubt a message is a question."""

import re

_REMEMBER = re.compile(
    r"(?:(?:please|pls|hey|ok|also)[\s,]+)*remember(?:\s+(?:that|this)\s*[:,]|\s*[:,]|\s+that\s+|\s+"
    r"(?!(?:when|what|how|who|whom|where|why|which|if|whether|me|any\w*|the time|back)\b))"
    r"|(?:[请請]你?|麻[烦煩]你?|[帮幫]我)*[记記](?:住|一下|下来|下來)(?!了|没|沒|的)(?:一下)?[\s:,：，]*",
    re.IGNORECASE,
)
_WRONG = re.compile(
    r"(?:(?:no|nope|sorry|actually)[\s,]+)*"
    r"(?:(?:that|this|it)(?:['’]?s| is)\s+|you(?:['’]re| are)\s+)?"
    r"(?:wrong|incorrect|not (?:right|correct|true)|outdated|out of date|correction)"
    r"(?:\s*[,.:;!—–]+|\s+-\s|\s+(?=it(?:['’]?s| is| should)\b))\s*"
    r"|(?:不是的?[，,\s]*)?(?:[这這那][个個]?|你)?(?:[说說记記搞弄]得?)?(?:不[对對]|不正[确確]|是?[错錯][了的]|更正(?:一下)?)"
    r"[吧啊哦呀]?(?:[\s,.:;!，。：；！—]+|(?=是|[应應][该該]))",
    re.IGNORECASE,
)
_IT_IS = re.compile(
    r"(?:actually,?\s+)?(?:it(?:['’]?s| is| was| should be)|they(?:['’]re| are))\s+(?:(?:actually|now)\s+)?"
    r"|(?:其[实實]|[应應][该該]|[现現]在)?是(?!不是|否)",
    re.IGNORECASE,
)
# A question mark within an address does not count.
_ASKS = re.compile(r"\?(?![\w=&])|？|(?:[吗嗎呢]|什[么麼]|没有|沒有)\W*$")
_REQUEST = re.compile(
    r"(?:please\s+)?(?:try|check|look|search|think)\b|[请請]?你?(?:再|重新)[查试試想找看搜]", re.IGNORECASE
)


def to_remember(text: str) -> str | None:
    """The words after "remember that" or "记住"."""
    return _after(_REMEMBER, text)


def correction_in(text: str) -> str | None:
    """The "2 February" of "That's wrong, it's 2 February"."""
    if not (rest := _after(_WRONG, text)) or _REQUEST.match(rest):
        return None
    return (_after(_IT_IS, rest) or rest).removesuffix(".").removesuffix("。") or None


def _after(opening: re.Pattern[str], text: str) -> str | None:
    text = text.lstrip(" \n:,，：")
    found = opening.match(text)
    return (text[found.end() :].strip() or None) if found and not _ASKS.search(text) else None
