"""Hides pasted credentials before they are stored or shown to a model."""

import re

MASK = "[secret]"

# Only shapes that their issuers made recognisable: a guess by entropy would eat hashes and order numbers.
_TOKENS = (
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-[A-Za-z0-9]{32,}",  # OpenAI's older keys
    r"(?:xoxe\.)?(?:xox[a-z]|xapp)-\d[\w-]{10,}",  # Slack
    r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}",  # Discord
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
# Each pattern's first group is kept. In ASCII mode a Chinese character is a boundary, as a space is.
_SECRETS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(){_PRIVATE_KEY}",
        r"(://[^\s:/@\[\]]*+:)(?!\d+[?#,，])[^\s/\"<>\u3000-\u9fff\uff00-\uffef]+(?=@[\w\[])",  # passwords
        r"(hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers)/)[\w/]{20,}",
        r"(discord(?:app)?\.com/api/(?:v\d+/)?webhooks/)\d+/[\w-]{20,}",
        r"(?i)(secret_?access_?key[\"']?\s{0,8}[:=]\s{0,8}[\"']?)[a-z0-9+/]{40,}",  # AWS secrets
        r"(?<![\w-])([_-]*+)eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",  # JSON Web Tokens
        rf"()(?<![A-Za-z0-9])(?:{'|'.join(_TOKENS)})",
    )
]


def mask(text: str) -> str:
    """Replace each well-known kind of key, token or password with `MASK`."""
    for secret in _SECRETS:
        text = secret.sub(rf"\1{MASK}", text)
    return text
