"""/healthz: 200 while every platform is connected and no background work is stuck, or else 503."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from memory.errors import LoreError


@asynccontextmanager
async def serving_health(host: str, port: int, problems: Callable[[], list[str]]) -> AsyncIterator[None]:
    async def healthz(_: web.Request) -> web.Response:
        found = problems()
        return web.json_response({"ok": not found, "problems": found}, status=503 if found else 200)

    app = web.Application()
    app.router.add_get("/healthz", healthz)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise LoreError(
                f"Lore cannot listen on {host}:{port}; change LORE_HEALTH_PORT or LORE_HEALTH_HOST."
            ) from error
        yield
    finally:
        await runner.cleanup()
