"""Downloads of the files that members upload."""

import re
from functools import partial
from urllib.parse import urljoin, urlsplit

from aiohttp import ClientError, ClientResponse, ClientSession, ClientTimeout

from adapters.platform import PlatformError, Respond, Upload
from adapters.slack.api import Api, proxy_for
from adapters.slack.blocks import Json
from adapters.slack.messages import email_text, file_name, standing_files

FILE_ORIGINS = {"https://files.slack.com", "https://files-origin.slack.com", "https://files.slack-gov.com"}
PAGE_KINDS = {"canvas", "quip", "email"}
EDITABLE_KINDS = {"canvas", "quip", "snippet", "post", "space", "list"}
SIGN_IN = re.compile(rb"<title>[^<]*Slack\s*</title>|id=.signin_form", re.IGNORECASE)
MAX_BYTES = 50_000_000  # held in memory; Slack itself takes a gigabyte
MAX_REDIRECTS = 3
TIMEOUT = ClientTimeout(total=120)


async def with_file_details(api: Api, raw: Json) -> Json:
    """Look up a message's files where Slack gives only their ids, as in channels shared with outsiders."""
    if not raw.get("files"):
        return raw
    return raw | {"files": [await _details(api, file) for file in raw["files"]]}


def uploads(api: Api, raw: Json, respond: Respond) -> tuple[Upload, ...]:
    return tuple(
        Upload(
            file["id"],
            _name(file),
            file.get("size") or 0,
            partial(_download, api, file),
            respond,
            editable=not EDITABLE_KINDS.isdisjoint([file.get("mode"), file.get("filetype")]),
        )
        for file in standing_files(raw)
        if _address(file) and not file.get("is_external") and not email_text(file)
    )


async def _details(api: Api, file: Json) -> Json:
    if file.get("file_access") != "check_file_info":
        return file
    try:
        return dict(await api.field("files.info", "file", file=file["id"]))
    except PlatformError:
        return file


def _is_slacks_page(file: Json) -> bool:
    """Slack makes a web page of a canvas or an e-mail, whose size is not the declared one."""
    return not PAGE_KINDS.isdisjoint([file.get("mode"), file.get("filetype")])


def _name(file: Json) -> str:
    return file_name(file) + (".html" if _is_slacks_page(file) else "")


def _address(file: Json) -> str:
    addresses = [file.get("url_private_download"), file.get("url_private")]
    return next(filter(None, addresses[::-1] if _is_slacks_page(file) else addresses), "")


async def _download(api: Api, file: Json) -> bytes:
    url = _address(file)
    headers = {"Authorization": f"Bearer {api.token}"}
    try:
        async with ClientSession(headers=headers, timeout=TIMEOUT) as session:
            # Redirects are followed here, so that each hop's host is checked before it sees the token.
            for _ in range(MAX_REDIRECTS + 1):
                if _origin(url) not in {*FILE_ORIGINS, _origin(api.url)}:
                    raise PlatformError(f"The file {file['id']} is not on Slack's file host")
                async with session.get(url, allow_redirects=False, proxy=proxy_for(url)) as response:
                    if "Location" not in response.headers:
                        return await _contents(response, file)
                    url = urljoin(url, response.headers["Location"])
    except (ClientError, OSError, ValueError) as error:
        raise PlatformError(f"The file {file['id']} did not download: {type(error).__name__}") from None
    raise PlatformError(f"The file {file['id']} is behind too many redirects")


async def _contents(response: ClientResponse, file: Json) -> bytes:
    if response.status != 200:
        raise PlatformError(f"The file {file['id']} did not download: HTTP {response.status}")
    data = bytearray()
    async for chunk in response.content.iter_any():
        data += chunk
        if len(data) > MAX_BYTES:
            raise PlatformError(f"The file {file['id']} has more than {MAX_BYTES:,} bytes")
    if response.content_type == "text/html" and _is_sign_in(data, file):
        raise PlatformError(f"Slack sent its sign-in page for {file['id']}: the app needs files:read")
    return bytes(data)


def _is_sign_in(page: bytearray, file: Json) -> bool:
    if _is_slacks_page(file):
        return b"quip-canvas-content" not in page and bool(SIGN_IN.search(page))
    # An uploaded web page has the size that Slack declared for it.
    return len(page) != file.get("size")


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"
