"""`lore import` with documents, broken inputs and other spellings of a channel."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from bot.ops.import_export import PROBLEMS_PER_FILE
from tests.support.channels import on_disk
from tests.support.cli import exported, line, refusal
from tests.support.exports import write_tree
from tests.support.sample_files import pdf, word_document


def saved(name, data):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(data)
    return name


def held(cli):
    """Each message's channel, with its text or its file's."""
    rows = (row for row in map(json.loads, cli("export").out.splitlines()) if "text" in row)
    return [(row["channel"], row["text"] or row["files"][0]["text"]) for row in rows]


def erasure(mark, target, channel, time="2025-04-01T00:00:00Z"):
    return json.dumps(
        {"type": "erasure", "mark": mark, "target": target, "channel_id": channel, "time": time}
    )


def test_document_joins_an_old_channel_once(cli):
    cli("import", exported(line(1, "Hello")))
    command = "import", "--channel", "#General", saved("faq.txt", b"The rack key is kiwi42")
    assert "1 added" in cli(*command).out
    before = cli("export").out
    assert cli(*command).out == "Read 1 channel: 0 added, 0 updated, 1 already known.\n"
    assert cli("export").out == before
    assert "kiwi42" in cli("search", "--channel", "general", "rack key").out


def test_changed_document_replaces_its_earlier_version_and_can_be_changed_back(cli):
    for text, gone in (("kiwi41", "kiwi42"), ("kiwi42", "kiwi41"), ("kiwi41", "kiwi42")):
        ran = cli("import", "--channel", "handbook", saved("faq.txt", text.encode()))
        assert (held(cli), on_disk("data", gone)) == ([("handbook", text)], False)
    assert "faq.txt replaces its earlier version" in ran.out
    assert cli("import", "--channel", "handbook", saved("faq.txt", b"")).code == 1
    assert held(cli) == [("handbook", "kiwi41")]


def documents(cli):
    rows = map(json.loads, cli("export").out.splitlines())
    return {file["name"]: file["text"] for row in rows for file in row.get("files", ())}


def add(cli, name, text, *options):
    ran = cli("import", "--channel", "docs", saved(name, text.encode()), *options)
    assert ran.code == 0, ran.err
    return ran.out


def test_files_of_one_name_are_both_kept_and_each_replaces_only_itself(cli, configure, monkeypatch):
    configure(LORE_DATA_DIR=str(Path("data").resolve()))
    add(cli, "a/README.md", "first")
    assert "--replace" not in add(cli, "b/README.md", "kiwi41")
    assert documents(cli) == {"README.md": "first", "b/README.md": "kiwi41"}
    monkeypatch.chdir("b")
    add(cli, "README.md", "kiwi42")
    assert documents(cli) == {"README.md": "first", "b/README.md": "kiwi42"}
    assert not on_disk("../data", "kiwi41")


def test_files_of_one_name_that_come_together_are_named_by_their_folders(cli):
    cli("import", "--channel", "docs", saved("a/README.md", b"first"), saved("b/README.md", b"second"))
    assert documents(cli) == {"a/README.md": "first", "b/README.md": "second"}


def test_copy_keeps_its_words_when_the_other_copy_changes(cli):
    add(cli, "a/terms.txt", "same")
    add(cli, "b/terms.txt", "same")
    assert list(documents(cli).values()) == ["same"]
    add(cli, "a/terms.txt", "changed")
    assert list(documents(cli).values()) == ["same", "changed"]
    add(cli, "b/terms.txt", "changed")
    assert list(documents(cli).values()) == ["changed"]


def test_moved_file_is_followed(cli):
    add(cli, "a/faq.txt", "old")
    Path("a").rename("b")
    assert "1 already known" in add(cli, "b/faq.txt", "old")
    add(cli, "b/faq.txt", "new")
    assert documents(cli) == {"faq.txt": "new"}


@pytest.fixture
def pathless(cli):
    """A document as formats 1 and 2 stored it."""
    id = "document-" + "-".join(sha256(part).hexdigest()[:16] for part in (b"faq.txt", b"old"))
    file = {"id": id, "name": "faq.txt", "text": "old"}
    cli("import", exported(line(id, "", channel="docs", files=[file])))


def test_document_without_a_path_is_known_by_its_bytes_and_then_replaced(cli, pathless):
    assert "1 already known" in add(cli, "a/faq.txt", "old")
    add(cli, "a/faq.txt", "new")
    assert documents(cli) == {"faq.txt": "new"}


def test_document_without_a_path_is_replaced_only_on_request(cli, pathless):
    assert "--replace faq.txt" in add(cli, "a/faq.txt", "new")
    assert "no document" in refusal(cli("import", "--channel", "docs", "a/faq.txt", "--replace", "fax.txt"))
    assert documents(cli) == {"faq.txt": "old", "a/faq.txt": "new"}
    add(cli, "a/faq.txt", "new", "--replace", "faq.txt")
    assert documents(cli) == {"a/faq.txt": "new"}


def test_erased_document_stays_out(cli):
    command = "import", "--channel", "handbook", saved("faq.txt", b"kiwi42")
    cli(*command)
    document = json.loads(cli("export").out.splitlines()[0])
    cli("import", exported(erasure("message", document["id"], "handbook")))
    assert "erased before" in cli(*command).out
    assert not on_disk("data", "kiwi42")


def test_documents_that_cannot_be_added_are_named_and_the_rest_are_added(cli):
    causes = {
        saved("cut.pdf", pdf("words")[:60]): "damaged",
        "missing.txt": "No such file",
        "a": "is a folder",
        exported(line(1, "Hello")): "leave out --channel",
    }
    ran = cli("import", "--channel", "new", saved("a/faq.txt", b"first"), *causes, saved("z.txt", b"last"))
    assert (ran.code, held(cli)) == (1, [("new", "first"), ("new", "last")])
    for (path, cause), said in zip(causes.items(), ran.err.splitlines()[:-1], strict=True):
        assert said.startswith(path) and cause in said


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.pdf", pdf("x")), ("a.docx", word_document("x")), ("a.md", b"[x](y)"), ("README", b"x")],
    ids=["pdf", "docx", "md", "bare"],
)
def test_document_without_a_channel_is_told_what_to_do(cli, name, data):
    assert f"lore import --channel NAME {name}" in refusal(cli("import", saved(name, data)))


def test_broken_lines_files_and_paths_keep_nothing_else_out(cli):
    saved(
        "all/a.jsonl", "\n".join([line(1, "one"), *["{"] * (PROBLEMS_PER_FILE + 3), line(2, "two")]).encode()
    )
    saved("all/b.json", b'{"guild": {"id": "1"}, "channel": {}}')
    saved("all/c.jsonl", line(3, "three", channel="last").encode())
    ran = cli("import", "missing.zip", "all")
    assert (ran.code, held(cli)) == (1, [("general", "one"), ("general", "two"), ("last", "three")])
    assert all(part in ran.err for part in ("missing.zip", "a.jsonl, line 2", "3 more such", "b.json"))


def test_slack_export_goes_on_past_broken_parts_and_leaves_out_a_disputed_folder(cli):
    def day(text):
        return [{"ts": "soon"}, {"ts": "1700000000.000100", "user": "U1", "text": text}]

    tree = {
        "channels.json": [{}, *({"id": f"C{name}", "name": name} for name in "abc")],
        "groups.json": [{"id": "G1", "name": "b"}],
        "users.json": [{}, {"id": "U1", "name": "mei"}],
        "a/2023-11-14.json": {},
        "b/2023-11-14.json": day("perhaps private"),
        "c/2023-11-14.json": day("kept"),
    }
    ran = cli("import", write_tree(Path("slack"), tree))
    assert (ran.code, held(cli), ran.err.count("slack/")) == (1, [("c", "kept")], 5)


def test_spellings_of_a_name_are_one_channel_with_one_ledger(cli):
    names = ["Café talk", "café  talk ", "cafe\u0301 talk"]
    lines = [line(number, name, channel=name) for number, name in enumerate(names)]
    ran = cli("import", exported(erasure("message", "2", names[2]), *lines))
    assert held(cli) == [("Café talk", names[0]), ("Café talk", names[1])]
    assert all(f'Joined the spelling "{name}" to the channel "Café talk"' in ran.out for name in names[1:])
    cli("import", exported(erasure("message", "1", names[1])))
    assert held(cli) == [("Café talk", names[0])]


def test_lookalike_channels_that_are_stored_apart_stay_apart(cli, configure):
    apart = [("Launch", "one"), ("launch", "two")]
    cli("import", exported(*(line(1, text, channel=name, channel_id=name) for name, text in apart)))
    assert (
        "2 already known"
        in cli("import", exported(*(line(1, text, channel=name) for name, text in apart))).out
    )
    cli("export", "--output", "out.jsonl")
    configure(LORE_DATA_DIR="fresh")
    cli("import", "out.jsonl")
    assert held(cli) == apart


def test_private_channel_is_not_joined_to_a_public_one(cli):
    lines = line(1, "open", channel="hr"), line(2, "closed", channel="HR", channel_kind="private")
    cli("import", "--include-private", exported(*lines))
    assert held(cli) == [("hr", "open"), ("HR", "closed")]


def test_erasure_from_the_future_is_reported_as_not_recorded(cli):
    ran = cli("import", exported(erasure("all", "", None, "2999-01-01T00:00:00Z"), line(1, "kept")))
    assert ("not recorded" in ran.out, "Applied" in ran.out, held(cli)) == (
        True,
        False,
        [("general", "kept")],
    )


def test_file_fields_of_another_shape_are_ignored(cli):
    file = {"id": "f", "name": "a.txt", "text": "dig", "parts": 3, "unread": "yes", "skipped": False}
    assert cli("import", exported(line(1, "", files=[file]))).code == 0
    assert held(cli) == [("general", "dig")]
