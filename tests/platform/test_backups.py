"""Backups of the test database, whichever kind it is. tests/stored/ has those that come from an earlier version."""

import hashlib
import json
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from tests.campaign_builders import give_label, items_of, make_campaign
from tests.run_builders import make_cued_release
from yanwai.audit.models import AuditEntry
from yanwai.backups import archive
from yanwai.backups.folders import list_files
from yanwai.backups.locks import owning_data, unfinished_restore, using_data
from yanwai.backups.tables import find_tables
from yanwai.backups.taking import take_backup
from yanwai.jobs.lifecycle import claim_next
from yanwai.secrets import write_secret
from yanwai_annotation.campaigns.models import Annotation
from yanwai_annotation.corpus.models import Corpus, Post
from yanwai_annotation.releases.store import delete_release
from yanwai_modeling.llm.connections import start_test
from yanwai_modeling.llm.keys import read_key, store_key
from yanwai_modeling.llm.models import Connection

pytestmark = pytest.mark.usefixtures("lone_database")

TEXTS = ['引号"\\\t\r\n🙂', "\\N", "\\.", "", "007", "100%s"]
POSTS = "tables/yanwai_annotation_post.jsonl"


@pytest.fixture
def campaign(annotator):
    campaign = make_campaign(TEXTS)
    give_label(items_of(campaign)[0], annotator, "happy", seconds=0.1 + 0.2)
    Post.objects.update(created_at=datetime(2025, 1, 1, tzinfo=UTC), reactions={"笑": [1, 2.5, None]})
    return campaign


@pytest.fixture
def backup(campaign, command, tmp_path):
    make_cued_release(3)
    command("backup", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def read_everything(data_dir):
    models = apps.get_models(include_auto_created=True)
    rows = {model._meta.db_table: list(model._base_manager.order_by("pk").values()) for model in models}
    return rows | {name: (data_dir / name).read_bytes() for name in list_files()}


def read_members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def read_table(members, name):
    [table] = (each for each in json.loads(members[archive.MANIFEST])["tables"] if each["name"] == name)
    lines = members[f"tables/{name}.jsonl"].splitlines()
    return [dict(zip(table["columns"], json.loads(line), strict=True)) for line in lines]


def rewrite(path, members=(), *, rehash=True, **fields):
    changed, members = dict(members), read_members(path)
    manifest = json.loads(members[archive.MANIFEST]) | fields
    if rehash:
        manifest["sha256"] |= {name: hashlib.sha256(content).hexdigest() for name, content in changed.items()}
    with zipfile.ZipFile(path, "w") as file:
        for name, content in (members | changed | {archive.MANIFEST: json.dumps(manifest)}).items():
            file.writestr(name, content)


def elsewhere(work):
    """On another connection, as a server would."""

    def run():
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def test_a_restore_gives_back_every_row_and_file(campaign, admin, command, client_for, run_jobs, settings, tmp_path):
    make_cued_release(3)
    kept, changed = (Connection.objects.create(name=name, provider="other", model="m") for name in "ab")
    store_key(kept, "an old key")
    store_key(changed, "an old key")
    job = start_test(admin, changed)
    claim_next(job.queue)
    deleted = Corpus.objects.create(name="deleted").pk
    Corpus.objects.filter(pk=deleted).delete()
    before = read_everything(settings.DATA_DIR)
    command("backup", tmp_path / "backup.zip")

    Annotation.objects.all().delete()
    later = make_cued_release(3)
    store_key(changed, "a key for another address")
    os.utime(settings.DATA_DIR / "secrets" / f"llm-{changed.secret_name.hex}", (2**32, 2**32))
    with pytest.raises(CommandError, match="not empty"):
        command("restore", tmp_path / "backup.zip")
    result = command("restore", tmp_path / "backup.zip", "--replace")

    AuditEntry.objects.get(action="backup.restored").delete()
    after = read_everything(settings.DATA_DIR)
    assert [row["state"] for rows in (before, after) for row in rows.pop("yanwai_job")] == ["running", "queued"]
    assert after == before
    assert Corpus.objects.create(name="new").pk > deleted
    assert f"{later.path}/train.jsonl" in read_members(result["replaced"])
    assert (read_key(kept), read_key(changed), result["keys_to_enter"]) == ("an old key", "", 1)
    assert client_for(admin).get("/llm/connections/").text.count("Enter its key again") == 1
    run_jobs()
    job.refresh_from_db()
    assert (job.state, "must enter that of b again" in job.error) == ("paused", True)


def test_sqlite_in_another_data_folder_gets_the_same_values(backup, tmp_path):
    """Django reads them there, and would spell each as the backup does."""
    script = """if True:
        import django, json, sys
        django.setup()
        from django.core.management import call_command
        from yanwai_annotation.campaigns.models import Annotation, Post
        call_command("restore", sys.argv[1], stdout=sys.stderr)
        same = Post.objects.filter(created_at="2025-01-01T08:00+08:00", reactions={"笑": [1, 2.5, None]}).order_by("pk")
        print(json.dumps([[post.text for post in same], Annotation.objects.get().seconds]))
    """
    new = {"YANWAI_DATA_DIR": str(tmp_path / "new"), "DATABASE_URL": "", "DJANGO_SETTINGS_MODULE": "yanwai.settings"}
    printed = subprocess.check_output([sys.executable, "-c", script, backup], env=os.environ | new)
    assert json.loads(printed) == [TEXTS, 0.1 + 0.2]
    assert all((tmp_path / "new" / name).is_file() for name in list_files())


def test_a_backup_holds_pseudonym_keys_and_no_other_secret(campaign, admin, client_for, command, settings, tmp_path):
    session = client_for(admin).session.session_key
    for name in ("llm-0a", "label-studio-0b", "predictor-host", "signing-key"):
        write_secret(settings.DATA_DIR, name, "not for a backup")
    half_written = ("runs/.3.a1.partial/a", "scratch/a/a", "imports/1/unpacked-a/a")
    for name in ("features/a", "backups/a.zip", *half_written, "imports/a.lock"):
        (settings.DATA_DIR / name).parent.mkdir(parents=True, exist_ok=True)
        (settings.DATA_DIR / name).write_text("not for a backup")
    command("backup", tmp_path / "backup.zip")
    content = b"".join(read_members(tmp_path / "backup.zip").values()).decode()
    assert campaign.corpus.pseudonym_key in content
    assert not [secret for secret in ("not for a backup", session, settings.SECRET_KEY) if secret in content]
    assert (tmp_path / "backup.zip").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("statement", "is_seen"), [("BEGIN", True), ("SELECT count(*)", False)])
def test_rows_and_folders_are_of_one_moment(campaign, annotator, tmp_path, statement, is_seen):
    """A label, a new release and a deletion come just before the snapshot, or during it. None of them waits."""
    old, new = make_cued_release(3), []

    def work():
        give_label(items_of(campaign)[1], annotator, "sad")
        new.append(make_cued_release(3))
        delete_release(None, old)

    def interrupt(execute, sql, *rest):
        if sql.startswith(statement) and not new:
            elsewhere(work)
        return execute(sql, *rest)

    with connection.execute_wrapper(interrupt):
        manifest = take_backup(tmp_path / "backup.zip", lambda *progress: None)
    members, wanted = read_members(tmp_path / "backup.zip"), new[0] if is_seen else old
    assert new
    assert len(read_table(members, "yanwai_annotation_annotation")) == 1 + is_seen
    assert [row["path"] for row in read_table(members, "yanwai_annotation_release")] == [wanted.path]
    assert set(manifest.files) == {f"{wanted.path}/{name}" for name in ("manifest.json", *wanted.manifest["files"])}


def test_a_backup_that_fails_leaves_the_earlier_one(backup, command, settings, monkeypatch):
    earlier = backup.read_bytes()
    with pytest.raises(CommandError, match="already exists"):
        command("backup", backup)
    with pytest.raises(CommandError, match="itself backed up"):
        command("backup", settings.DATA_DIR / "runs" / "backup.zip")
    with pytest.raises(CommandError, match="cannot be written"):
        command("backup", backup.parent / "missing" / "backup.zip")
    monkeypatch.setattr(archive, "RESERVE", 2**62)
    with pytest.raises(CommandError, match="nearly full"):
        command("backup", backup, "--replace")
    assert [path.read_bytes() for path in backup.parent.iterdir()] == [earlier]


def test_a_bad_backup_is_refused_and_changes_nothing(backup, command, settings, tmp_path):
    whole, members, before = backup.read_bytes(), read_members(backup), read_everything(settings.DATA_DIR)
    applied = json.loads(members[archive.MANIFEST])["migrations"]
    middle = whole.index(POSTS.encode()) + len(POSTS) + 40
    outside = ["../out", "runs/../../out", str(tmp_path / "out"), "secrets/signing-key", "runs"]
    damages = [
        ("damaged", lambda: backup.write_bytes(whole[:-100])),
        ("damaged", lambda: backup.write_bytes(whole[:middle] + bytes(8) + whole[middle + 8 :])),
        ("damaged", lambda: backup.write_bytes(b"")),
        ("damaged", lambda: zipfile.ZipFile(backup, "w").close()),
        ("damaged", lambda: rewrite(backup, {POSTS: b""}, rehash=False)),
        ("damaged", lambda: rewrite(backup, files=["runs/1/missing"])),
        ("damaged", lambda: rewrite(backup, tables=[3])),
        ("damaged", lambda: rewrite(backup, keys=["../out"])),
        ("newer version", lambda: rewrite(backup, format=archive.FORMAT + 1)),
        ("newer version", lambda: rewrite(backup, migrations=[*applied, ["yanwai", "9999_later"]])),
        *(("outside", lambda name=name: rewrite(backup, {name: b"x"}, files=[name])) for name in outside),
        ("no file", backup.unlink),
    ]
    assert command("restore", backup, "--check")["files"] == len(list_files())
    for words, damage in damages:
        backup.write_bytes(whole)
        damage()
        with pytest.raises(CommandError, match=words):
            command("restore", backup, "--replace")
    assert not (settings.DATA_DIR / "backups").exists()

    backup.write_bytes(whole)
    rewrite(backup, {POSTS: b""})  # Its hashes hold, so this is only found once the tables have been replaced.
    with pytest.raises(CommandError, match="cannot be loaded"):
        command("restore", backup, "--replace")
    assert read_everything(settings.DATA_DIR) == before
    assert not unfinished_restore().exists()


def test_a_restore_and_a_running_yanwai_keep_each_other_out(backup, command):
    with using_data(), pytest.raises(CommandError, match="is running"):
        command("restore", backup, "--replace")
    with owning_data(), pytest.raises(CommandError, match="at work"):
        command("invite", "--roles", "admin")
    unfinished_restore().touch()
    with pytest.raises(CommandError, match="cut short"):
        command("invite", "--roles", "admin")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL is shared between hosts")
def test_a_restore_sees_a_worker_on_another_host(backup, command):
    named = connection.get_connection_params() | {"application_name": "yanwai mark gpu-box"}
    with connection.get_new_connection(named), pytest.raises(CommandError, match="from gpu-box"):
        command("restore", backup, "--replace")


def test_no_migration_runs_without_a_backup(command, settings, tmp_path, capsys, request):
    recorder = MigrationRecorder(connection)
    row = recorder.migration_qs.get(app="sessions")
    request.addfinalizer(lambda: recorder.migration_qs.get_or_create(app=row.app, name=row.name))
    row.delete()
    settings.BACKUP_DIR = folder = tmp_path / "backups"
    folder.touch()
    with pytest.raises(CommandError, match="not upgraded"):
        command("invite", "--roles", "admin")
    assert not recorder.migration_qs.filter(app="sessions").exists()

    folder.unlink()
    folder.mkdir()
    for age, name in enumerate(["before-upgrade-2.zip", "before-upgrade-1.zip", "mine.zip"]):
        (folder / name).touch()
        os.utime(folder / name, (100 - age, 100 - age))
    taken = folder / f"before-upgrade-{recorder.migration_qs.count()}.zip"
    call_command("migrate", fake=True, verbosity=0)
    assert {path.name for path in folder.iterdir()} == {taken.name, "before-upgrade-2.zip", "mine.zip"}
    assert str(taken) in capsys.readouterr().err


def test_a_newer_versions_database_is_refused_and_can_still_be_backed_up(command, tmp_path, request):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("yanwai", "9999_later")
    request.addfinalizer(lambda: recorder.record_unapplied("yanwai", "9999_later"))
    for refused in (lambda: command("invite", "--roles", "admin"), lambda: call_command("migrate")):
        with pytest.raises(CommandError, match="newer version"):
            refused()
    assert command("backup", tmp_path / "backup.zip")["rows"]


def test_the_format_can_carry_every_table():
    """A table made by raw SQL, or a new kind of column, needs its place in backups/tables.py first."""
    models = list(apps.get_models(include_auto_created=True))
    tables = {"django_migrations", *(model._meta.db_table for model in models)}
    assert set(connection.introspection.table_names()) == set(find_tables(connection)) == tables
    kinds = {field.get_internal_type() for model in models for field in model._meta.fields if not field.is_relation}
    carried = ("Auto", "Integer", "Float", "Boolean", "Char", "Text", "DateTime", "JSON", "UUID")
    assert not [kind for kind in kinds if not kind.removesuffix("Field").endswith(carried)]
