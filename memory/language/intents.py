"""What kind of answer a question wants, going by its asker's own words, in English or Chinese."""

import re

# As the adapters write a forward, which comes last, and as people quote.
_NOT_OWN = re.compile(
    r"^(?:\[Forwarded from |Forwarded(?: from [^\n]*)?:$|>>> ).*|^ *>[^\n]*|```.*?```|`[^`\n]*`"
    r"|\"[^\"\n]*\"|“[^”\n]*”|「[^」\n]*」",
    re.MULTILINE | re.DOTALL,
)
_CATCH_UP = re.compile(r"\bcatch me up\b|\bwhat (?:did|have) i miss|我(?:错过|漏掉)了什么", re.IGNORECASE)
_BROAD = re.compile(
    r"""(?:^|[.,:?]\s|\b(?:please|you|and)\s)(?:list|enumerate|count)\s
    | \b(?:(?:me|us|make|write|compile)\sa|full|complete)\slist\b
    | \b(?:(?:what|which|who)\s(?:are|were)|show|give|find|name|tell|summari[sz]e)(?:\s(?:me|us))?
        \s(?:all|every(?:thing|one|body)?)\b(?!-)
    | ^(?:all|every(?:thing|one|body)?)\s | \ball\sthe\stimes\b
    | \b(?:what|which)\s(?:\w+\s){1,2}(?:have|has)\s(?:we|been|people|anyone)\b
    | \b(?:what|which)\s(?!(?:is|was|does|did|do)\b)(?:[\w-]+\s){0,4}[\w-]{2,}[^\Wsu]s
      \s(?:have|has|came\sup)\b
    | \b(?:who|what)\sall\b(?!-) | \beveryone\splease\b | \bhow\smany\stimes\b
    | \bhow\smany\s(?!(?:minute|hour|day|week|month|year)s)(?:\w+\s){1,2}(?:did|were|have|has)\b
    | \b(?:main|major|key|top|biggest|common|recurring)\s(?:topics|themes|subjects|issues|decisions)\b
    | \b(?:summari[sz]e|summary\sof|recap|overview\sof)\s(?:th(?:e|is)\s)?(?:whole\s)?(?:channel|chat|year)\b
    | 列出|列举|列一下|罗列|汇总|盘点|哪些|多少次|几次(?!方)|(?:一共|总共).{0,8}[几多]
    | 所有(?![权人者])|全部的|每一次|主要.{0,4}(?:话题|议题|主题|讨论|聊)""",
    re.IGNORECASE | re.VERBOSE,
)
_REVIEW = re.compile(
    r"\b(?:summar|recap|overview|highlights|what (?:has )?happened|what (?:did|have) we (?:discuss|talk))"
    r"|总结|回顾|概括|(?:聊|讨论|发生)了?些?什么",
    re.IGNORECASE,
)
_DOCUMENT = r"(?:document|doc|file|pdf|attachment)s?"
_NAMES_A_DOCUMENT = re.compile(
    rf"\b(?:the|this|that|these|those|my|attached) {_DOCUMENT}\b"
    r"|\b(?:this|that|these|attached|(?:summari[sz]e|summary of|translate) the)"
    r" (?:report|spreadsheet|sheet|deck|slides|paper|contract|manual)\b"
    r"|(?:[这那][份个篇些]?|该|上面的?|刚才的)\s?(?:文件|文档|报告|表格|合同|手册|pdf|ppt)|附件",
    re.IGNORECASE,
)
_POINTS = re.compile(
    r"\b(?:what does (?:this|that|it) say|what(?:['’]s| is) (?:in (?:this|that|it)|(?:this|that|it) about))\b"
    r"|(?:\b(?:summari[sz]e|translate|explain|read|(?:summary|overview|gist|points|tl;?dr) (?:of|in|from))"
    r" (?:this|that|it|these|the above)|^summari[sz]e|^tl;?dr)"
    r"(?:,? (?:please|briefly|for (?:me|us)|(?:in|into|to) (?:\w+ ){0,3}\w+))*\W*$"
    r"|(?:这个?|里面|上面)[说讲写][了的]?是?些?什么|(?:总结|概括|翻译)(?:一下)?(?:这个)?\W*$",
    re.IGNORECASE,
)
_ASKS_FOR_A_SUMMARY = re.compile(r"\b(?:summar\w+|recap|overview)\b|总结|概括", re.IGNORECASE)
_POLITENESS = re.compile(r"\bplease\b|一下|请", re.IGNORECASE)


def own_words(text: str) -> str:
    """The text without what it forwards or quotes, which asks Lore for nothing."""
    return _NOT_OWN.sub(" ", text).strip()


def asks_to_catch_up(text: str) -> bool:
    return bool(_CATCH_UP.search(own_words(text)))


def is_broad(text: str, *, names_a_period: bool) -> bool:
    """Whether it asks for a list, a count or the main topics, which a search's best hits cannot settle."""
    own = own_words(text)
    return bool(_BROAD.search(own) or (names_a_period and _REVIEW.search(own)))


def asks_for_a_summary(text: str) -> bool:
    return bool(_ASKS_FOR_A_SUMMARY.search(own_words(text)))


def speaks_of_a_document(text: str) -> bool:
    return bool(_NAMES_A_DOCUMENT.search(own_words(text)))


def points_at_something(text: str) -> bool:
    """Whether it asks about a bare "this", and brings no forward or quotation that could be meant."""
    return own_words(text) == text.strip() and bool(_POINTS.search(text.strip()))


def without_pointing(text: str) -> str:
    """What is left to look for in a document, once the words that only ask for it to be read are gone."""
    for asking in (_POINTS, _NAMES_A_DOCUMENT, _ASKS_FOR_A_SUMMARY, _POLITENESS):
        text = asking.sub(" ", text)
    return text
