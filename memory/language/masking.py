"""Hides pasted credentials before they are stored or shown to a model.

A credential is known by its shape, or by the label before it. A guess by entropy alone would eat hashes and
order numbers. Every message and log line comes through here, so each pattern must take linear time.
"""

import re
from collections.abc import Callable
from functools import cache

MASK = "[secret]"

# Known by their shape.

_TOKENS = (
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-[A-Za-z0-9]{32,}",  # OpenAI's older keys
    r"(?:xoxe\.)?(?:xox[a-z]|xapp)-\d[\w-]{10,}",  # Slack
    # Discord. It begins with a number in Base64, which never has four small letters in a row.
    r"(?![\w-]{1,24}?[a-z]{4})[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}",
    r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{22,}",  # GitHub
    r"gl(?:pat|dt|rt|ptt|oas|cbt)-[\w-]{20,}(?:\.\w\w\.\w{9})?",  # GitLab
    r"(?:AKIA|ASIA)[A-Z2-7]{16}\b",  # AWS key ids
    r"AIza[\w-]{35,}|GOCSPX-[\w-]{28,}|ya29\.[\w.-]{20,}[\w-]",  # Google
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}",  # Stripe
    r"npm_[A-Za-z0-9]{36,}",
    r"hf_[A-Za-z0-9]{30,}",  # Hugging Face
    r"[\w~.]{3}\dQ~[\w~.-]{30,33}[\w~-]",  # Azure's client secrets
    r"[A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{19,}",  # Azure's keys
    r"SG\.[\w-]{20,24}\.[\w-]{39,}",  # SendGrid
    r"(?:bot)?\d{8,12}:AA[\w-]{32,}",  # Telegram
    r"SK[0-9a-f]{32}\b",  # Twilio
    r"(?<!\w[_-])key-[0-9a-z]{32}\b|[0-9a-f]{32}-[0-9a-f]{8}-[0-9a-f]{8}\b",  # Mailgun
    r"[0-9a-f]{32}-us\d\d?\b",  # Mailchimp
    r"pypi-Ag[\w-]{50,}|dckr_[op]at_[\w-]{24,}",  # PyPI, Docker
    r"do[opr]_v1_[0-9a-f]{64}|shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}",  # DigitalOcean, Shopify
    r"(?:ntn|secret|lin_api|lin_oauth|gsk)_[A-Za-z0-9]{40,}",  # Notion, Linear, Groq
    r"LTAI[A-Za-z0-9]{12,20}\b|AKID[A-Za-z0-9]{32}\b",  # Aliyun, Tencent Cloud
    r"SEC[0-9a-f]{64}",  # DingTalk
    r"ATATT3[\w=-]{100,}|hv[sb]\.[\w-]{24,}",  # Atlassian, Vault
    r"glsa_\w{41}|sntry[su]_[\w+/=]{40,}",  # Grafana, Sentry
)
# A key that was cut off ends with its last line of Base64, so that the words after it are kept.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\[rn]|>)*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+|[A-Za-z0-9+/=]{16,}+))*+"
    r"(?:(?:(?:\s|\\[rn]|>)*+[A-Za-z0-9+/=]++){0,2}(?:\s|\\[rn]|>)*+-----END [A-Z0-9 ]{0,40}-----)?"
)
_VARIABLE = r"\$?\{\{?[A-Za-z_.]+\}\}?|\$[A-Z]+(?:_[A-Z]+)+"
_PASSWORD = (
    r"(://[^\s:/@\[\]]*+:)"
    rf"(?!\d+(?:[?#,，]|;\w+=)|(?:{_VARIABLE})@)"  # a port, or a template's blank
    r"[^\s/\"<>\u3000-\u9fff\uff00-\uffef]+"
    r"(?=@(?!sha\d+:[0-9a-f]{6})[\w\[])"  # a host, where an image's tag has a digest
)
# Each pattern's first group is kept. In ASCII mode a Chinese character is a boundary, as a space is.
_SECRETS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(){_PRIVATE_KEY}",
        _PASSWORD,
        r"(hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers)/)[\w/]{20,}",
        r"(discord(?:app)?\.com/api/(?:v\d+/)?webhooks/)\d+/[\w-]{20,}",
        r"(:)(?<=\w:)(?!\$)[^\s/\"<>:]{1,99}(?=@(?:tcp|unix)\()",  # Go's MySQL driver
        r"(/open-apis/bot/(?:v2/)?hook/)[0-9a-f-]{32,}",  # Feishu and Lark
        r"(\.webhook\.office\.com/webhookb2/)[\w@/-]{60,}",  # Teams
        r"(?i)(secret_?access_?key[\"']?\s{0,8}[:=]\s{0,8}[\"']?)[a-z0-9+/]{40,}",  # AWS secrets
        r"(?<![\w-])([_-]*+)eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",  # JSON Web Tokens
    )
]
# The look-ahead only saves time, by passing over short words.
_TOKEN = re.compile(rf"(?<![A-Za-z0-9])(?=[!-~]{{16}})(?:{'|'.join(_TOKENS)})", re.ASCII)

# What stands between the dashes of a branch's or a variable's name: "redesign", "JIRA", "2024", "k8s".
_WORD = re.compile(r"(?:[a-z]{1,18}|[A-Z]{1,12})\d{0,4}|\d{0,8}|[a-z\d]{1,4}")
_CAMEL_CASE = re.compile(r"[a-z]{0,12}(?:[A-Z]{1,4}[a-z]{2,17}){1,5}\d{0,4}")
# So short that a few in a million would pass for words.
_SHORT_GITLAB_TOKEN = re.compile(r"gl[a-z]+-.{20}")

# Known by their label. A name is matched by its end, so `DB_PASSWORD` counts and `password_file` does not.

_PASSWORD_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|pwd|密[码碼]|口令"
    r"|(?<=_)(?:(?-i:PASS)|secret|pw)|(?:db|smtp|mail|user|admin|require)[_.-]?pass)"
)
_KEY_NAME = (
    r"(?:(?<!page)(?<!page_)(?<!next)(?<!resumption)token|secret|credentials?|session_?id|[密秘金][钥鑰]|令牌"
    r"|(?:api|app|access|account|secret|private|auth|master|admin|license|signing|encryption|subscription)"
    r"[ _.-]?key(?:_base)?|(?<=_)(?-i:KEY)"
    r"|(?<![a-z])(?:pass|pw|auth)|(?<=[?&])(?:key|sig)|(?<=[?&-])signature)"
)
# One of these is in every label. Most messages have none, and skip the slower patterns.
_LABEL_STEM = re.compile(
    "pass|pw|secret|token|key|credential|session|auth|sig|bearer|cookie|identified"
    "|mysql|maria|mongo|redis|docker|curl|[密秘金令]"
)

_NAME_END = r"(?:_(?:prod|dev|test|staging)|_?\d)?(?:\\?[\"'”`]\]?|\*\*?)?"
_ASSIGNED = rf"{_NAME_END}[ \t]{{0,20}}+(?::=|=>|=(?!=)|:(?![:?-])|：|＝)(?:\*\*? )?[ \t]{{0,20}}+"
_SAID = r"(?: is:?| was| ?(?:[改设設]?[是为為]|改成)[:：]?|(?<![ -~])) ?"  # Chinese needs no verb
_QUOTE = r"\\?[\"'`“‘「]"
_QUOTED = r"(?! )(?:[^\n\"'`“”‘’「」\\]|\\[\w\\/$])++(?=\\?[\"'`”’」])"
# Punctuation belongs to a value unless it ends the sentence or begins the next field, as in `a=1&b=2`.
_INNER_PUNCTUATION = r"[&;,.:?)\]}]{1,3}+(?=[\w!@#$%^*+~\[-])(?!(?<=[&;,])[\w.-]{1,30}=|amp;)"
_UNQUOTED = rf"(?:{re.escape(MASK)}|[\w!@#$%^*+=~|/(\[{{-]|{_INNER_PUNCTUATION})++"
_VALUE = rf"(?P<quote>{_QUOTE})?(?!https?://)(?P<value>(?(quote){_QUOTED}|{_UNQUOTED}))"

# Where the syntax leaves little doubt that a password follows, even if it is a plain word.
_BEFORE_PASSWORD = (
    rf"{_PASSWORD_NAME}{_ASSIGNED}(?={_QUOTE})",
    rf"{_PASSWORD_NAME}{_NAME_END}=(?!=)",
    rf"{_PASSWORD_NAME}{_NAME_END}(?:: {{1,20}}|： ?)(?=[!-~]{{1,99}}+ ?(?:[^ -~]|$))",  # ends the line
    rf"{_PASSWORD_NAME}>(?=[^<\s]{{1,99}}</)",
    r"(?-i:IDENTIFIED BY|PASSWORD) (?=')",
    r"(?:mysql(?:dump|admin)?|mariadb)(?: [^\n]{0,120}?)? (?-i:-p)(?![\d:]{9})",
    r"(?:sshpass|docker login|mongo(?:sh|dump))(?: [^\n]{0,120}?)? (?-i:-p) ?",
    r"redis-cli(?: [^\n]{0,120}?)? -a ",
    r"curl(?: [^\n]{0,120}?)? (?:-u|--user) ?[\"']?[\w.@-]{1,60}:",
)
_PERHAPS_BEFORE_PASSWORD = (rf"{_PASSWORD_NAME}(?:{_ASSIGNED}|{_SAID})", r"--[a-z-]{0,20}password ")
_PERHAPS_BEFORE_KEY = (
    rf"{_KEY_NAME}(?:{_ASSIGNED}|{_SAID}|>)",
    r"(?:token|secret|api.?key) (?=[\w-]{24})",
    r"--[a-z-]{0,20}(?:token|secret|api-?key) ",
    rf"authorization{_ASSIGNED}(?:[\"']?[a-z-]{{3,12}} )?|bearer ",
)
_COOKIE = r"[\w.-]{1,60}=[\w%+/=.:|~*!\[\]-]++"
_COOKIES = re.compile(rf"(cookie[\"']?: ?[\"']?){_COOKIE}(?:; ?{_COOKIE})*+", re.ASCII | re.IGNORECASE)

# What stands in a credential's place in templates, examples and code.
_STAND_INS = (
    r"\$[a-z_]+\d?|\$\d|[$#][({].*|\{\{?[\w .]*\}*|%\(?\w+[%)]s?|&[\w.]+;?",  # a variable
    r"<.*|\[[\w ]*\]?|[\Wx_]*",  # a blank
    r".*(?:xxxx|\*\*\*|\.\.\.|your|example|placeholder|redacted|change_?me).*",
    r"[a-z_][a-z_.:]*+(?:\d{1,3}[a-z_]*+(?=\())?[(\[]"  # a call or an index,
    r"(?:[a-z_$][a-z_.]*+(?:[(\[),].*)?|\d\d?|[)\]].*)?",  # with what can begin its arguments
    r"[a-z_.]++\)[.\[].*",  # a call's last argument
    r"[a-z_]++(?:\.[a-z_]++)++|--[a-z].*|-[a-z]+",  # an attribute or a flag
    r"(?:~|\.\.?)?(?-i:/[a-z_.-]++)(?:/[\w.-]++)*+/?",  # a path
    r"[\w.+-]++@[a-z-]++(?:\.[a-z]++)++",  # an e-mail address
    r"(?:sha|aes|base|argon|pbkdf)-?\d+[a-z-]*|\d{4}-\d\d-\d\d",  # how it is hashed, or when it expires
)
_STAND_IN = re.compile("|".join(_STAND_INS), re.ASCII | re.IGNORECASE)
# The variables, types and complaints that follow "password" in code and in error messages.
_ABOUT_PASSWORDS = re.compile(
    r"(?=.*(?:pass|pwd|secret|token))[a-z_.-]+|[a-z]+(?:_[a-z]+)+|.{0,3}|none|null|true|false|undefined"
    r"|string|text|bytes|optional|required|empty|blank|unset|hidden|same|wrong|incorrect|invalid|expired"
    r"|changed|unchanged|reset|missing|unknown|sorry|value|await",
    re.IGNORECASE,
)


def mask(text: str) -> str:
    """Replace each key, token or password with `MASK`. Doing so again changes nothing."""
    for secret in _SECRETS:
        text = secret.sub(rf"\1{MASK}", text)
    text = _TOKEN.sub(lambda token: token[0] if _is_name(token[0]) else MASK, text)
    if _LABEL_STEM.search(text.lower()):
        text = _COOKIES.sub(rf"\1{MASK}", text)
        text = _mask_after(_BEFORE_PASSWORD, text, _could_be_password)
        text = _mask_after(_PERHAPS_BEFORE_PASSWORD, text, _looks_like_password)
        text = _mask_after(_PERHAPS_BEFORE_KEY, text, _looks_like_key)
    return text


def _mask_after(labels: tuple[str, ...], text: str, is_secret: Callable[[str], bool]) -> str:
    def masked(found: re.Match[str]) -> str:
        value = found["value"]
        if _STAND_IN.fullmatch(value) or not is_secret(value):
            return found[0]
        return found[0].removesuffix(value) + MASK

    return _labelled_value(labels).sub(masked, text)


@cache
def _labelled_value(labels: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(labels)}){_VALUE}", re.ASCII | re.IGNORECASE)


def _could_be_password(value: str) -> bool:
    return not _ABOUT_PASSWORDS.fullmatch(value)


def _looks_like_password(value: str) -> bool:
    """Whether it is unlike the next word of a sentence, by a digit or a symbol."""
    return len(value) >= 6 and " " not in value and bool(re.search(r"[\d@#$%^&+=]|!.", value))


def _looks_like_key(value: str) -> bool:
    return len(value) >= 8 and value.isascii() and " " not in value and not _is_made_of_words(value)


def _is_name(token: str) -> bool:
    """Whether it only begins as a token does, such as `sk-admin-DashboardRedesign`.

    A name has at least three parts: one `hf_` token in 20,000 would pass for camel case.
    """
    parts = len(re.findall(r"[-_.]", token)) + 1
    return parts >= 3 and _is_made_of_words(token) and not _SHORT_GITLAB_TOKEN.fullmatch(token)


def _is_made_of_words(text: str) -> bool:
    return all(_WORD.fullmatch(part) or _CAMEL_CASE.fullmatch(part) for part in re.split(r"[-_./:]", text))
