"""An HTTP proxy on loopback, which relays everything to one port there."""

import asyncio
from contextlib import asynccontextmanager, suppress


@asynccontextmanager
async def proxy_to(port):
    """Gives the proxy's address, and all the bytes that its clients sent."""
    sent, writers = bytearray(), []

    async def relay(reader, writer):
        answers, onward = await asyncio.open_connection("127.0.0.1", port)
        writers.extend((writer, onward))
        await asyncio.gather(_pipe(reader, onward, sent), _pipe(answers, writer, bytearray()))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        try:
            yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", sent
        finally:
            for writer in writers:
                writer.close()


async def _pipe(reader, writer, copy):
    with suppress(ConnectionError):
        while data := await reader.read(1 << 16):
            copy.extend(data)
            writer.write(data)
    writer.close()
