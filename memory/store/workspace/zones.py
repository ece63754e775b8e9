"""Each person's time zone: the one in their Slack profile, or the one that they have stated."""

from datetime import datetime
from zoneinfo import ZoneInfo

from memory.language.zones import is_zone
from memory.records import Author, Clock
from memory.store.database import Database, moment
from memory.store.workspace.ledger import Ledger


class Zones:
    def __init__(self, db: Database, ledger: Ledger, clock: Clock) -> None:
        self._db = db
        self._ledger = ledger
        self._clock = clock

    def own(self, person: Author) -> ZoneInfo | None:
        name = person.zone or self._stored(person.id)
        return ZoneInfo(name) if is_zone(name) else None

    def local(self, person: Author, time: datetime | None = None) -> datetime:
        """A time, or else now, on the person's clock. That is the workspace's, if they have no zone."""
        now = self._clock()
        return (time or now).astimezone(self.own(person) or now.tzinfo)

    def set(self, person: str, zone: str | None, time: datetime) -> bool:
        """Store a zone as of a time. False if it is no news, or if the person is not to be kept."""
        if not is_zone(zone) or zone == self._stored(person) or self._ledger.opted_out(person):
            return False
        return bool(
            self._db.value(
                "INSERT OR REPLACE INTO zones SELECT ?1, ?2, ?3 "
                "WHERE NOT EXISTS (SELECT 1 FROM zones WHERE person = ?1 AND changed > ?3) AND NOT EXISTS "
                "(SELECT 1 FROM ledger WHERE target = ?1 AND mark = 'opt_out' AND time >= ?3) RETURNING 1",
                *(person, zone, min(time, self._clock())),
            )
        )

    def update(self, person: Author) -> None:
        """Follow a changed profile. Slack reports everyone's, and strangers' are not kept."""
        if self._stored(person.id):
            self.set(person.id, person.zone, self._clock())

    def saved(self) -> list[tuple[str, str, datetime]]:
        rows = self._db.rows("SELECT * FROM zones ORDER BY person")
        return [(person, zone, moment(changed)) for person, zone, changed in rows]

    def merge(self, backup: "Zones") -> None:
        for saved in backup.saved():
            self.set(*saved)

    def _stored(self, person: str) -> str | None:
        zone: str | None = self._db.value("SELECT zone FROM zones WHERE person = ?", person)
        return zone
