"""Discord's gateway: sessions, heartbeats and resumes."""

import asyncio
import json
from contextlib import suppress

from aiohttp import web

from tests.wire.discord_server import GUILD, LORE, TOKEN

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, INVALID_SESSION, HELLO, ACK = 0, 1, 2, 6, 7, 9, 10, 11
GUILD_MESSAGES, GUILD_REACTIONS, DIRECT_MESSAGES, DIRECT_REACTIONS = 1 << 9, 1 << 10, 1 << 12, 1 << 13
MESSAGE_CONTENT = 1 << 15


class Gateway:
    def __init__(self):
        self.server = None
        self.url = None
        self.resumable = True  # whether the address that READY gives is in service
        self.connections = 0
        self.intents = 0
        self.message_content = True  # the switch in the developer portal
        self.ends_sessions = False  # as soon as they open
        self.refusals = 0  # how many of the next connections fail
        self.heartbeat_ms = 41_250
        self.reachable = asyncio.Event()
        self.reachable.set()
        self._session = None  # every frame dispatched in it
        self._outbox = None
        self._sockets = set()

    def dispatch(self, event, data):
        unwanted = event.startswith("MESSAGE") and not self.intents & _intent(event, data)
        if self._session is not None and not unwanted:
            self._session.append(
                json.dumps({"op": DISPATCH, "t": event, "s": len(self._session) + 1, "d": data})
            )
            if self._outbox:
                self._outbox.put_nowait(self._session[-1])

    def end_session(self):
        self._hang_up(INVALID_SESSION)
        self._session = None

    def ask_to_resume(self):
        self._hang_up(RECONNECT)

    def fall_silent(self):
        """Until `reachable` is set again, by which time the session has expired."""
        self.reachable.clear()
        self._session = self._outbox = None

    async def close(self):
        self.reachable.set()
        for socket in list(self._sockets):
            await socket.close()

    async def serve(self, request):
        await self.reachable.wait()
        if request.path == "/resume" and not self.resumable:
            raise web.HTTPServiceUnavailable
        if self.refusals:
            self.refusals -= 1
            raise web.HTTPServiceUnavailable
        socket, outbox = web.WebSocketResponse(), asyncio.Queue()
        with suppress(ConnectionError):
            await socket.prepare(request)
            self._sockets.add(socket)
            sending = asyncio.create_task(_pump(outbox, socket))
            outbox.put_nowait(_frame(HELLO, {"heartbeat_interval": self.heartbeat_ms}))
            try:
                async for frame in socket:
                    if self.reachable.is_set() and (code := self._receive(frame.json(), outbox)):
                        await socket.close(code=code)
            finally:
                sending.cancel()
                self._sockets.discard(socket)
        return socket

    def _receive(self, frame, outbox):
        """Returns the code with which to close, if any."""
        if frame["op"] == HEARTBEAT:
            outbox.put_nowait(_frame(ACK, None))
        elif frame["op"] == RESUME:
            self._resume(frame["d"]["seq"], outbox)
        elif frame["op"] == IDENTIFY:
            return self._identify(frame["d"], outbox)
        return None

    def _identify(self, data, outbox):
        self.connections += 1
        self.intents = data["intents"]
        if data["token"] != TOKEN:
            return 4004
        if self.intents & MESSAGE_CONTENT and not self.message_content:
            return 4014
        self._session, self._outbox = [], outbox
        ready = {"user": self.server.users[LORE], "guilds": [{"id": GUILD, "unavailable": True}]}
        session = {"session_id": str(self.connections), "resume_gateway_url": f"{self.url}/resume"}
        self.dispatch("READY", ready | session)
        self.dispatch("GUILD_CREATE", self.server.guild_create())
        if self.ends_sessions:
            self.end_session()
        return None

    def _resume(self, heard, outbox):
        self._outbox = outbox
        if self._session is None:
            self._hang_up(INVALID_SESSION)
            return
        for frame in self._session[heard:]:
            outbox.put_nowait(frame)
        self.dispatch("RESUMED", {})

    def _hang_up(self, op):
        if self._outbox:
            self._outbox.put_nowait(_frame(op, False))
        self._outbox = None


def _intent(event, data):
    if event.startswith("MESSAGE_REACTION"):
        return GUILD_REACTIONS if "guild_id" in data else DIRECT_REACTIONS
    return GUILD_MESSAGES if "guild_id" in data else DIRECT_MESSAGES


def _frame(op, data):
    return json.dumps({"op": op, "d": data})


async def _pump(outbox, socket):
    with suppress(ConnectionError):
        while True:
            await socket.send_str(await outbox.get())
