"""Connections to Discord that obey HTTPS_PROXY and NO_PROXY."""

from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.connector import Connection
from aiohttp.tracing import Trace
from yarl import URL


class ProxyConnector(aiohttp.TCPConnector):
    """Decides for each host, since the API, the gateway and the files each have their own.

    The library's `proxy` option is all or nothing, and aiohttp takes no HTTPS_PROXY for a WebSocket.
    """

    async def connect(
        self,
        req: aiohttp.ClientRequest,
        traces: list[Trace],
        timeout: aiohttp.ClientTimeout,  # noqa: ASYNC109
    ) -> Connection:
        if (address := getproxies().get("https")) and not proxy_bypass(req.host):
            proxy = URL(address if "://" in address else f"http://{address}")
            # Errors quote the proxy's address, so its password goes apart.
            req.update_proxy(proxy.with_user(None), aiohttp.BasicAuth.from_url(proxy), None)
        return await super().connect(req, traces, timeout)
