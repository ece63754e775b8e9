"""Format 3: one row for each answer, keys on the agenda, and provenance for the replies of format 1."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL, WORKSPACE

# Format 1 did not record what a reply saw, so it counts as having seen all that came before it. Clocks can
# differ, so "before" is taken in each of these orders. A source is its kind, key, revision and place.
_ORDERS = {
    "seq": "SELECT 'message', seq, erased_below, seq FROM messages",
    "time": (
        "SELECT 'message', seq, erased_below, time FROM messages "
        "UNION ALL SELECT 'fact', number, 0, time FROM facts"
    ),
    "(SELECT coalesce(max(id), 0) FROM passages WHERE message = seq)": (
        "SELECT 'fact', fact, 0, min(id) FROM passages WHERE fact IS NOT NULL GROUP BY fact"
    ),
}


@WORKSPACE()
def m014_agenda_keys(db: Database) -> None:
    db.executescript("""
        DROP TRIGGER channel_changed;
        ALTER TABLE agenda RENAME TO channel_agenda;
        CREATE TABLE agenda (
            job TEXT NOT NULL,
            key NOT NULL,  -- a channel's number, or a person's id
            due REAL NOT NULL DEFAULT 0,
            planned REAL NOT NULL DEFAULT 0,  -- when `due` was worked out
            taken INTEGER NOT NULL DEFAULT 0,
            PRIMARY KEY (job, key)
        ) WITHOUT ROWID;
        INSERT INTO agenda SELECT * FROM channel_agenda;
        DROP TABLE channel_agenda;
        INSERT INTO agenda (job, key) SELECT 'digest', coalesce(channel, person) FROM digests;
        CREATE TRIGGER channel_changed AFTER UPDATE OF standing, presence, shared ON channels BEGIN
            INSERT INTO agenda (job, key) VALUES ('notes', new.number)
                ON CONFLICT DO UPDATE SET due = 0, taken = 0;
        END;
        CREATE TRIGGER digest_changed AFTER INSERT ON digests BEGIN
            INSERT INTO agenda (job, key) VALUES ('digest', coalesce(new.channel, new.person))
                ON CONFLICT DO UPDATE SET due = 0, taken = 0;
        END;
    """)


@CHANNEL()
def m014_answer_rows(db: Database) -> None:
    db.executescript("""
        ALTER TABLE answers ADD COLUMN closed INTEGER NOT NULL DEFAULT 0;  -- it is not, or no longer, a gap
        ALTER TABLE answers ADD COLUMN facts TEXT;  -- a JSON list of those that it cited, if correctable
        -- A closed answer had lost its question, which is the last one before it.
        UPDATE answers SET closed = 1, question = (
            SELECT seq FROM cited_facts JOIN messages m ON seq = cited_facts.question
            WHERE m.time BETWEEN answers.time - 600 AND answers.time
                AND NOT EXISTS (SELECT 1 FROM answers other WHERE other.question = seq AND NOT other.closed)
            ORDER BY m.time DESC
        ) WHERE question IS NULL;
        UPDATE answers SET facts = (SELECT c.facts FROM cited_facts c WHERE c.question = answers.question);
        DROP TABLE cited_facts;
    """)


@CHANNEL()
def m014_format_1_replies(db: Database) -> None:
    db.execute("UPDATE messages SET role = (SELECT role FROM people WHERE id = author) WHERE role IS NULL")
    replies = db.execute("SELECT seq FROM messages WHERE role = 'lore' AND derivation IS NULL").fetchall()
    own = {seq: _new_derivation(db, retired=False) for (seq,) in replies}
    for place, query in _ORDERS.items() if own else ():
        sources = sorted(db.execute(query).fetchall(), key=lambda source: source[3], reverse=True)
        in_order = f"SELECT seq, {place} FROM messages WHERE role = 'lore' AND derivation IS NULL ORDER BY 2"
        link = None  # a chain of these keeps the rows few: each sees the one before, and what came since
        for seq, position in db.execute(in_order).fetchall():
            seen = [("derivation", link, 0)] if link else []
            while sources and sources[-1][3] < position:
                seen.append(sources.pop()[:3])
            link = _new_derivation(db, retired=True)
            rows = [(*source, link) for source in seen] + [("derivation", link, 0, own[seq])]
            db.conn.executemany(
                "INSERT INTO saw (kind, source, revision, derivation) VALUES (?, ?, ?, ?)", rows
            )
    db.conn.executemany("UPDATE messages SET derivation = ?2 WHERE seq = ?1", own.items())


def _new_derivation(db: Database, *, retired: bool) -> int:
    return int(
        db.execute("INSERT INTO derivations (retired) VALUES (?) RETURNING number", [retired]).fetchall()[0][
            0
        ]
    )
