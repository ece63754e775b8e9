"""Having the note-taking model read pictures: photos, scanned pages and the strips of a tall screenshot."""

from datetime import timedelta

from memory.channel import Channel
from memory.ingest import gate
from memory.notes.model import BadReply, Declined, Description, NoteModel, Unreachable, ask
from memory.store.talk import pictures

MAX_DESCRIPTION_CHARS = 20_000  # more than the densest page holds
# After each failure of the server. They grow, so that an outage does not use up every picture's attempts.
PAUSES = (timedelta(minutes=10), timedelta(hours=1), timedelta(0))


def describe(channel: Channel, model: NoteModel) -> bool:
    """Describe one picture, if any is due. Several callers may run at once, and each gets its own."""
    if not (claimed := pictures.claim(channel.db, channel.clock())):
        return False
    try:
        description = ask(model, "picture", claimed.picture, Description).description.strip()
        if not description:
            raise BadReply("the description was empty")
    except BadReply as reply:
        attempts = pictures.MAX_ATTEMPTS if isinstance(reply, Declined) else claimed.attempt
        pictures.release(channel.db, claimed, attempts=attempts, due=channel.clock())
        raise
    except Unreachable as failure:
        if not failure.server_failed:
            pictures.release(channel.db, claimed, attempts=claimed.attempt - 1, due=channel.clock())
            raise
        due = channel.clock() + PAUSES[claimed.attempt - 1]
        pictures.release(channel.db, claimed, attempts=claimed.attempt, due=due)
        raise BadReply("the server failed on a picture") from None  # so that the other notes go on
    gate.admit_description(channel, claimed, description[:MAX_DESCRIPTION_CHARS])
    return True
