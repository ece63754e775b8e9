"""Downloads of the files that members upload."""

from functools import partial
from urllib.parse import urljoin, urlsplit

from aiohttp import ClientError, ClientResponse, ClientSession, ClientTimeout

from adapters.platform import PlatformError, Respond, Upload
from adapters.slack.api import Api, proxy_for
from adapters.slack.blocks import Json
from adapters.slack.messages import file_name, standing_files

FILE_ORIGINS = {"https://files.slack.com", "https://files-origin.slack.com", "https://files.slack-gov.com"}
MAX_BYTES = 50_000_000  # held in memory; Slack itself takes a gigabyte
MAX_REDIRECTS = 3
TIMEOUT = ClientTimeout(total=120)


async def with_file_details(api: Api, raw: Json) -> Json:
    """In channels shared with outsiders, a message's files are stubs with only an id."""
    if not raw.get("files"):
        return raw
    return raw | {"files": [await _details(api, file) for file in raw["files"]]}


def uploads(api: Api, raw: Json, respond: Respond) -> tuple[Upload, ...]:
    return tuple(
        Upload(file["id"], file_name(file), file.get("size") or 0, partial(_download, api, file), respond)
        for file in standing_files(raw)
        if _address(file) and not file.get("is_external")
    )


async def _details(api: Api, file: Json) -> Json:
    if file.get("file_access") != "check_file_info":
        return file
    try:
        return dict(await api.field("files.info", "file", file=file["id"]))
    except PlatformError:
        return file


def _address(file: Json) -> str:
    return file.get("url_private_download") or file.get("url_private") or ""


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
    # An uploaded web page has the size that Slack declared for it.
    if response.content_type == "text/html" and len(data) != file.get("size"):
        raise PlatformError(f"Slack sent its sign-in page for {file['id']}: the app needs files:read")
    return bytes(data)


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"
