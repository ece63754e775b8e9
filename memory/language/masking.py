"""Hides pasted credentials before they are stored or shown to a model."""

import re

MASK = "[secret]"

# Only shapes that their issuers made recognisable: a guess by entropy would eat hashes and order numbers.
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
        r"(?i)(secret_?access_?key[\"']?\s{0,8}[:=]\s{0,8}[\"']?)[a-z0-9+/]{40,}",  # AWS secrets
        r"(?<![\w-])([_-]*+)eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",  # JSON Web Tokens
    )
]
_TOKEN = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_TOKENS)})", re.ASCII)

# What stands between the dashes of a branch's or a variable's name: "redesign", "JIRA", "2024", "k8s".
# Mixed case is left out, because one random token in 20,000 would pass for it.
_LABEL = re.compile(r"(?:[a-z]{1,18}|[A-Z]{1,12})\d{0,4}|\d{0,8}|[a-z\d]{1,4}")
# So short that a few in a million would pass for labels.
_SHORT_GITLAB_TOKEN = re.compile(r"gl[a-z]+-.{20}")


def mask(text: str) -> str:
    """Replace each well-known kind of key, token or password with `MASK`."""
    for secret in _SECRETS:
        text = secret.sub(rf"\1{MASK}", text)
    return _TOKEN.sub(lambda token: token[0] if _is_made_of_words(token[0]) else MASK, text)


def _is_made_of_words(token: str) -> bool:
    """Whether it is a name that only begins as a token does, such as `sk-admin-dashboard-redesign`."""
    if _SHORT_GITLAB_TOKEN.fullmatch(token):
        return False
    return all(_LABEL.fullmatch(part) for part in re.split(r"[-_.]", token))
