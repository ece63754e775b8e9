"""Taking posts in, live or from history: through the gate at once, and then their files."""

import asyncio
from asyncio import to_thread
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta

from adapters.files import MAX_FILE_BYTES, UnreadableFile, is_document, is_media, read_file
from adapters.platform import Card, PlatformError, Posted, Upload
from bot.chat.once import OnceOnly
from bot.chat.queues import ChannelQueues
from bot.notices import Notices, excerpt
from memory.api import ChannelRecord, Memory
from memory.records import Document, Role, SkipReason

WORTH_TELLING = timedelta(hours=1)  # so that reading a channel's history writes to nobody


class Intake:
    def __init__(self, memory: Memory, notices: Notices, nudge: Callable[[], None]) -> None:
        self._memory = memory
        self._say = notices
        self._nudge = nudge
        self._once = OnceOnly(memory)
        self.queues = ChannelQueues()
        self._forming: dict[int, tuple[list[Posted], asyncio.Task[None]]] = {}
        self._decoding = asyncio.Lock()  # a large image takes 400 MB while it is scaled
        self._reading: dict[tuple[int, str], asyncio.Task[None]] = {}

    async def keep(self, record: ChannelRecord, posts: Sequence[Posted]) -> None:
        """Commit posts.

        Those that arrive during one commit share the next, so that a flood builds up no queue.
        """
        if record.number not in self._forming:
            self._forming[record.number] = [], asyncio.create_task(self._commit(record))
        batch, commit = self._forming[record.number]
        batch += posts
        await asyncio.shield(commit)

    async def read_files(self, record: ChannelRecord, post: Posted) -> None:
        """Read a post's files, and tell its author, once and privately, what was not read.

        Two copies of an event share the work.
        """
        if not post.uploads:
            return
        key = record.number, post.message.id
        if key not in self._reading:
            self._reading[key] = asyncio.create_task(self._read_files(record, post))
            self._reading[key].add_done_callback(lambda _: self._reading.pop(key))
        await self._reading[key]

    async def _commit(self, record: ChannelRecord) -> None:
        """Store the batch that has formed.

        One at a time for each channel, so that a busy one holds a single thread.
        """
        async with self.queues.turn(record):
            batch, _ = self._forming.pop(record.number)
            await to_thread(self._admit, record, batch)
        self._nudge()

    def _admit(self, record: ChannelRecord, posts: Sequence[Posted]) -> None:
        asking = {post.message.id for post in posts if post.mention}
        self._memory.channel(record).admit([post.message for post in posts], asking=asking)

    async def _read_files(self, record: ChannelRecord, post: Posted) -> None:
        channel, notices = self._memory.channel(record), []
        unread = await to_thread(channel.unread_files, post.message.id)
        for upload in (upload for upload in post.uploads if upload.id in unread):
            content = await self._content(upload)
            await to_thread(channel.admit_file, post.message.id, upload.id, content)
            notices.append(self._notice(post, upload, content))
        self._nudge()
        if any(notices):
            await self._tell_sharer(record, post, "\n".join(filter(None, notices)))

    def _notice(self, post: Posted, upload: Upload, content: Document | SkipReason) -> str | None:
        name = excerpt(upload.name, 80).replace("`", "'")
        if isinstance(content, Document):
            return self._say("file.partly", name=name, unread=content.unread) if content.unread else None
        # Nobody expects a video or an archive to be read, unless they put it to Lore.
        return self._say(f"file.{content}", name=name) if post.mention or is_document(upload.name) else None

    async def _tell_sharer(self, record: ChannelRecord, post: Posted, notice: str) -> None:
        message = post.message
        if (
            message.author.role is not Role.BOT
            and self._memory.clock() - message.version < WORTH_TELLING
            and await self._once.first_time([f"files:{record.number}:{message.id}"])
        ):
            with suppress(PlatformError):  # they may take no DMs
                await post.uploads[0].respond(Card(notice, private=True))

    async def _content(self, upload: Upload) -> Document | SkipReason:
        if is_media(upload.name):
            return "media"
        if upload.size > MAX_FILE_BYTES:
            return "too_large"
        try:
            data = await upload.fetch()
            async with self._decoding:
                return await to_thread(read_file, data, upload.name)
        except UnreadableFile as error:
            return error.reason
        except PlatformError:
            return "unfetched"
