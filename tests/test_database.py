import os
import sqlite3

import pytest
from agent_guidance import Database, GuidanceError, write_atomic

FIRST, SECOND = (
    "CREATE TABLE t (a); INSERT INTO t VALUES ('x;y');",
    "ALTER TABLE t ADD b DEFAULT 2;",
)


def rows(path, migrations, **options):
    database = Database(path, migrations, **options)
    try:
        with database.read() as db:
            return db.execute("SELECT * FROM t").fetchall()
    finally:
        database.close()


def test_migrations_keep_data_and_a_newer_file_is_left_alone(tmp_path):
    path = tmp_path / "d.sqlite"
    assert rows(path, [FIRST]) == [("x;y",)]
    assert rows(path, [FIRST, SECOND]) == [("x;y", 2)]
    before = path.read_bytes()
    with pytest.raises(GuidanceError, match="NEWER_FORMAT"):
        rows(path, [FIRST])
    assert path.read_bytes() == before


def test_damage_replaces_a_cache_but_never_data(tmp_path):
    path = tmp_path / "d.sqlite"
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(GuidanceError, match=r"d\.sqlite: file is not a database"):
        rows(path, [FIRST])
    assert path.read_bytes() == b"not a database" * 100
    assert rows(path, [FIRST], cache=True) == [("x;y",)]


def test_a_failed_write_is_rolled_back(tmp_path):
    database = Database(tmp_path / "d.sqlite", ["CREATE TABLE t (a UNIQUE);"])
    with pytest.raises(sqlite3.IntegrityError), database.write() as db:
        db.executemany("INSERT INTO t VALUES (?)", [[1], [1]])
    with database.read() as db:
        assert not db.execute("SELECT * FROM t").fetchall()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_an_atomic_write_keeps_the_mode_and_the_link(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real)
    write_atomic(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )
    assert len(list(tmp_path.iterdir())) == 2
