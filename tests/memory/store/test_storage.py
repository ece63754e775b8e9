import json
import multiprocessing
import os
import resource
import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from bot.context import AppContext
from bot.settings import load_settings
from memory.admin import counts
from memory.embedding import LocalEmbedder
from memory.erasure.purge import purge
from memory.errors import Damaged, LoreError, StorageError
from memory.index import embedding_queue
from memory.ingest import gate
from memory.records import Mark
from memory.workspace import Workspace
from tests.support.channels import Clock, SampleChannel, on_disk, workspace_of
from tests.support.storage import contents, damage, edit, from_a_newer_lore, mark, texts

DATA = Path("data")
NOBODY = 65534
OTHER_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@contextmanager
def limited(kind, amount):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (amount, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


@contextmanager
def ordinary_users_folder():
    """Permissions do not bind root, so root acts as nobody meanwhile."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            yield Path(folder)
    finally:
        os.seteuid(user)


def in_processes(work, amount):
    """Started together, and each must succeed."""
    fork = multiprocessing.get_context("fork")
    ready = fork.Barrier(amount)
    processes = [fork.Process(target=lambda n=n: (ready.wait(), work(n))) for n in range(amount)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * amount


def test_a_write_that_finds_no_room_says_so_and_succeeds_once_there_is(room):
    room.say("Mei", "before")
    large = room.message("Mei", "many words " * 15_000)
    with limited(resource.RLIMIT_FSIZE, Path(f"{room.db.path}-wal").stat().st_size):
        with pytest.raises(StorageError, match=r"1\.db: .* full\. Free some space"):
            gate.admit(room.channel, [large])
        assert texts(room) == ["before"]
    gate.admit(room.channel, [large])
    assert texts(room) == ["before", large.text]
    assert room.db.is_sound()


def test_an_edit_that_finds_no_room_leaves_the_old_version(room):
    message = room.say("Mei", "before")
    with (
        limited(resource.RLIMIT_FSIZE, Path(f"{room.db.path}-wal").stat().st_size),
        pytest.raises(StorageError),
    ):
        edit(room, message, "many words " * 15_000)
    assert texts(room) == ["before"]


def test_a_purge_that_finds_no_room_is_finished_later(room):
    room.chat(300)
    mark(room, Mark.MESSAGE, room.say("Mei", "kiwi42").id)
    with limited(resource.RLIMIT_FSIZE, 100_000), pytest.raises(StorageError, match="Free some space"):
        purge(room.channel)
    purge(room.channel)
    assert not on_disk(DATA, "kiwi42")


@pytest.mark.parametrize(("path", "mode"), [("channels", 0o500), ("channels/1.db", 0o400)])
def test_a_read_only_folder_says_so_and_lore_goes_on_once_it_is_mended(room, clock, path, mode):
    room.say("Mei", "loads whatever is imported late, which only root may be able to read")
    with ordinary_users_folder() as folder, closing(Workspace(folder, None, clock, [])) as workspace:
        mine = SampleChannel(workspace)
        mine.say("Mei", "before")
        workspace.close()
        (folder / path).chmod(mode)
        with pytest.raises(StorageError, match="Let Lore's user write to the data folder"):
            mine.say("Mei", "refused")
        for part in folder.rglob("*"):
            part.chmod(0o700)
        mine.say("Mei", "mended")
        assert texts(mine) == ["before", "mended"]


def test_a_data_folder_that_cannot_be_made_names_the_setting(cli, configure):
    Path("file").touch()
    configure(LORE_DATA_DIR="file/data")
    ran = cli("status")
    assert ran.code == 1
    assert "LORE_DATA_DIR" in ran.err


@pytest.mark.parametrize("start", [0, 4096 * 3])
def test_a_damaged_file_takes_down_only_its_channel(room, cli, start):
    other = SampleChannel(room.workspace, "other")
    for channel in (room, other):
        channel.say("Mei", "hers")
        channel.say("Tom", "his")
    path = room.db.path
    room.workspace.close()
    damage(path, start)
    with pytest.raises(Damaged, match=r"1\.db: it is damaged\. Run `lore restore`"):
        room.say("Tom", "more")
    mark(other, Mark.OPT_OUT, "local:mei", everywhere=True)
    assert texts(other) == ["his"]
    status = json.loads(cli("status", "--json").out)["channels"]
    assert [(one["messages"], bool(one["problem"])) for one in status] == [(None, True), (1, False)]
    export = cli("export")
    assert export.code == 1
    assert '"his"' in export.out
    assert "1.db" in export.err


def test_damage_within_a_text_is_reported_without_quoting_it(room):
    room.say("Mei", "kiwi42 and more")
    path = room.db.path
    room.workspace.close()
    path.write_bytes(path.read_bytes().replace(b"and more", b"\xff" * 8))
    with pytest.raises(Damaged) as refusal:
        texts(room)
    assert "kiwi42" not in str(refusal.value)
    assert refusal.value.__suppress_context__


@pytest.mark.parametrize("harm", [Path.unlink, damage, lambda path: path.write_bytes(b"")])
def test_channel_files_are_not_used_without_their_workspace(room, cli, harm):
    room.say("Mei", "private")
    room.workspace.close()
    harm(DATA / "workspace.db")
    ran = cli("status")
    assert ran.code == 1
    assert "Move the data folder aside, and run `lore restore`" in ran.err


def test_an_old_workspace_file_copied_in_by_hand_leaks_nothing_and_still_erases(room, open_app):
    message = room.say("Mei", "doomed")
    room.workspace.close()
    shutil.copy(DATA / "workspace.db", "old.db")
    for target in "abc":
        mark(room, Mark.MESSAGE, target)
    SampleChannel(room.workspace, "hr").say("Mei", "private")
    room.workspace.close()
    shutil.copy("old.db", DATA / "workspace.db")
    restarted = SampleChannel(workspace_of(open_app()))
    with pytest.raises(StorageError, match="is older than"):
        SampleChannel(restarted.workspace, "newcomer")
    mark(restarted, Mark.MESSAGE, message.id)
    assert texts(restarted) == []


@pytest.mark.parametrize("file", ["workspace.db", "channels/1.db"])
def test_data_from_a_newer_lore_is_refused_untouched(room, cli, file):
    room.say("Mei", "hello")
    room.workspace.close()
    from_a_newer_lore(DATA / file)
    before = contents(DATA)
    for command in (["remember", "a fact"], ["forget", "--all", "--yes"], ["search", "hello"]):
        ran = cli(*command, "--channel", "general")
        assert ran.code == 1
        assert f"{file} was written by a newer Lore" in ran.err
    assert contents(DATA) == before


def test_the_data_folder_and_its_backups_are_their_owners_only(cli):
    DATA.mkdir()
    DATA.chmod(0o755)
    assert cli("chat", "--channel", "general", typed="/remember a fact\n").code == 0
    assert cli("backup", "copy").code == 0
    paths = [path for folder in (DATA, Path("copy")) for path in (folder, *folder.rglob("*"))]
    assert {DATA / "channels/1.db", Path("copy/channels/1.db")} <= set(paths)
    assert not [path for path in paths if path.stat().st_mode & 0o077]


def test_a_second_run_is_refused_while_other_commands_work(room, open_app, cli):
    with open_app().exclusive():
        with pytest.raises(LoreError, match="already running"), open_app().exclusive():
            pass
        assert cli("remember", "--channel", "general", "a fact").code == 0
    with open_app().exclusive():
        assert counts.count(room.channel).facts == 1


@pytest.mark.parametrize("attempt", range(3))
def test_processes_that_find_the_same_folder_new_all_get_in(open_app, attempt):
    def write(number):
        SampleChannel(Workspace(DATA, None, Clock(), [])).say("Mei", f"from {number}", id=str(number))

    in_processes(write, 4)
    assert sorted(texts(SampleChannel(workspace_of(open_app())))) == [f"from {number}" for number in range(4)]


def test_many_channels_stay_within_a_small_limit_on_open_files(room):
    with limited(resource.RLIMIT_NOFILE, len(list(Path("/dev/fd").iterdir())) + 110):
        rooms = [SampleChannel(room.workspace, f"room{number}") for number in range(40)]
        for one in rooms:
            one.say("Mei", "hello")
        assert [texts(one) for one in rooms] == [["hello"]] * 40


def found(room, query):
    """With the vectors as they stand."""
    return [hit.message for hit in room.memory.search(query, 5)]


def test_a_new_embedding_model_takes_over_while_keywords_serve(room, clock):
    wanted = room.say("Mei", "The physician will see you on Friday")
    room.chat(20)
    room.embed()
    other = LocalEmbedder(OTHER_MODEL, Path.home() / ".cache" / "lore")
    with closing(AppContext(load_settings(), clock, other)) as app:
        changed = SampleChannel(workspace_of(app))
        for waiting in (21, 11, 1):
            assert counts.count(changed.channel).to_embed == waiting
            assert wanted.id in found(changed, "physician")
            embedding_queue.embed_pending(changed.db, other, 10)
        assert changed.find("doctor's appointment", 1) == [wanted.id]
        assert changed.db.value("SELECT count(*) FROM vectors") == 21
    assert wanted.id in found(room, "physician")
    assert room.find("doctor's appointment", 1) == [wanted.id]


def test_a_loaded_index_follows_what_another_lore_writes(room, open_app):
    room.chat(6)
    old = room.say("Mei", "The physician will see you on Friday")
    assert room.find("doctor", 1) == [old.id]
    other = SampleChannel(workspace_of(open_app()))
    mark(other, Mark.MESSAGE, old.id)
    purge(other.channel)
    new = other.say("Tom", "My automobile broke down")
    other.embed()
    assert old.id not in room.find("doctor")
    assert room.find("car trouble", 1) == [new.id]


def test_an_index_is_dropped_once_it_is_idle(room, clock):
    room.say("Mei", "hello")
    room.find("hello")
    room.workspace.release_idle()
    assert room.channel.index
    clock.advance(days=3)
    room.workspace.release_idle()
    assert not room.channel.index
    assert len(room.find("hello")) == 1
