"""Private SQL databases in temporary folders, behind one interface.

    with PostgreSql() as database:
        database.execute('CREATE TABLE "books" ("id" int PRIMARY KEY)')
        values = database.values(tables=["books"])

In all three, names may be written in double quotes and a backslash in a string is a backslash.
A connector to `Sqlite` needs its `folder` in `connectors.allowed_paths`.
"""

import abc
import os
import pwd
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from harness.certificates import make_certificates
from harness.etcd import free_port
from harness.service import Service
from harness.waiting import until

DATABASE, USERNAME, PASSWORD = "shop", "reader", "sql-test-password"


class DatabaseError(Exception):
    pass


class Database(Service):
    service_type: str

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=f"trawl-{self.service_type}-"))

    @abc.abstractmethod
    def start(self) -> None:
        """Returns once it serves. What it held before a `stop` is still there."""

    def close(self) -> None:
        shutil.rmtree(self.folder)

    @abc.abstractmethod
    def execute(self, sql: str) -> None:
        """Runs and commits statements that are separated by semicolons."""

    @abc.abstractmethod
    def rows(self, sql: str) -> list[list[str]]:
        """The result of one query, as text."""

    @abc.abstractmethod
    def values(self, **more: Any) -> dict[str, Any]:
        """A connector's configuration."""

    @abc.abstractmethod
    def series(self, count: int) -> str:
        """What follows FROM to give a column `n` with the numbers 1 to `count`."""

    @abc.abstractmethod
    def document_id(self, table: str, key: object) -> str:
        """The id of a row whose key is one column."""

    def field(self, table: str, column: str) -> str:
        """The member of a document that holds a column."""
        is_taken = column == "id" or column.startswith("_")
        return f"{table}_{column}" if is_taken else column


class Sqlite(Database):
    service_type = "sqlite"

    @property
    def path(self) -> Path:
        return self.folder / f"{DATABASE}.db"

    def start(self) -> None:
        self.execute("PRAGMA journal_mode = WAL")

    def execute(self, sql: str) -> None:
        with closing(sqlite3.connect(self.path, timeout=60)) as link:
            link.executescript(f"PRAGMA synchronous = OFF; {sql}")

    def rows(self, sql: str) -> list[list[str]]:
        with closing(sqlite3.connect(self.path, timeout=60)) as link:
            return [[str(value) for value in row] for row in link.execute(sql)]

    def values(self, **more: Any) -> dict[str, Any]:
        return {"path": str(self.path), **more}

    def series(self, count: int) -> str:
        return ("(WITH RECURSIVE series(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM series "
                f"WHERE n < {count}) SELECT n FROM series)")

    def document_id(self, table: str, key: object) -> str:
        return f"{table}_{key}"


class DatabaseServer(Database):
    """On a free loopback port, which it keeps over restarts. With `tls` it also offers TLS, with a
    certificate from `authority`. Its user may write, so that only the connector forbids it."""

    stop_signal: signal.Signals

    def __init__(self, tls: bool = False) -> None:
        super().__init__()
        self.tls, self.port = tls, free_port()
        self.data, self.log_path = self.folder / "data", self.folder / "server.log"
        self.authority, self.certificate, self.key = (
            self.folder / name for name in ("ca.crt", "server.crt", "server.key"))
        self.process: subprocess.Popen[bytes] | None = None
        self.environment = {"PATH": "/usr/sbin:/usr/bin:/bin", "HOME": str(self.folder),
                            "LC_ALL": "C.UTF-8"}
        self.account: dict[str, Any] = {}
        if os.geteuid() == 0:  # Neither server runs as root.
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    @abc.abstractmethod
    def _create(self) -> None:
        """Fills `data` with the database and its user."""

    @abc.abstractmethod
    def _server_command(self) -> list[str]:
        pass

    @abc.abstractmethod
    def _client_command(self) -> list[str]:
        """Reads statements, and prints each result at once with tabs between the values."""

    def start(self) -> None:
        assert not self.process, "the server is already running"
        if not self.data.exists():
            if self.tls:
                make_certificates(self.authority, self.certificate, self.key)
            if self.account:
                for path in (self.folder, *self.folder.iterdir()):
                    os.chown(path, self.account["user"], self.account["group"])
            self._create()
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self._server_command(), stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                cwd=self.folder, env=self.environment, **self.account)
        until(self._serves)

    def stop(self) -> None:
        """Abruptly, as in a crash."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()
        self.process = None

    def close(self) -> None:
        self.stop()
        super().close()

    def execute(self, sql: str) -> None:
        self.rows(sql)

    def rows(self, sql: str) -> list[list[str]]:
        return [line.split("\t") for line in self._run(self._client_command(), sql).splitlines()]

    @contextmanager
    def transaction(self, sql: str) -> Iterator[None]:
        """Runs `sql`, and commits only when the block ends."""
        with subprocess.Popen(self._client_command(), stdin=subprocess.PIPE, text=True,
                              stdout=subprocess.PIPE, env=self.environment) as client:
            assert client.stdin and client.stdout
            print(f"BEGIN; {sql}; SELECT 'begun';", file=client.stdin, flush=True)
            if "begun\n" not in iter(client.stdout.readline, ""):
                raise DatabaseError(f"could not run {sql}")
            yield
            client.communicate("COMMIT;\n")

    def _run(self, command: list[str], script: str = "") -> str:
        done = subprocess.run(command, input=script, capture_output=True, encoding="utf-8",
                              cwd=self.folder, env=self.environment, **self.account)
        if done.returncode:
            raise DatabaseError(f"{command[0]} failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")
        return str(done.stdout)

    def _serves(self) -> bool:
        assert self.process
        if self.process.poll() is not None:
            raise DatabaseError(f"the server exited:\n{self.log_path.read_text()[-4000:]}")
        try:
            socket.create_connection(("127.0.0.1", self.port)).close()
            return bool(self.rows("SELECT 1"))
        except (OSError, DatabaseError):
            return False


class PostgreSql(DatabaseServer):
    service_type = "postgresql"
    stop_signal = signal.SIGQUIT  # Unlike SIGKILL, it ends the server's children too.

    @staticmethod
    def _program(name: str) -> str:
        found = [path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")]
        if not found:
            raise DatabaseError("PostgreSQL is missing: run scripts/install-packages test")
        return str(max(found, key=lambda folder: float(folder.parent.name)) / name)

    def _create(self) -> None:
        self._run([self._program("initdb"), f"--pgdata={self.data}", "--username=owner",
                   "--auth=scram-sha-256", "--pwfile=/proc/sys/kernel/random/uuid", "--no-sync",
                   "--encoding=UTF8", "--locale=C", "--wal-segsize=1"])
        self._run([self._program("postgres"), "--single", "-F", "-D", str(self.data), "postgres"],
                  f"CREATE ROLE {USERNAME} LOGIN CREATEROLE CREATEDB PASSWORD '{PASSWORD}'\n"
                  f"CREATE DATABASE {DATABASE} OWNER {USERNAME} STRATEGY FILE_COPY\n")
        self.environment["PGPASSWORD"] = PASSWORD

    def _server_command(self) -> list[str]:
        settings: dict[str, object] = {
            "listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "",
            "fsync": "off", "synchronous_commit": "off", "full_page_writes": "off",
            "max_wal_size": "1GB", "dynamic_shared_memory_type": "mmap"}
        if self.tls:
            settings |= {"ssl": "on", "ssl_cert_file": self.certificate, "ssl_key_file": self.key}
        return [self._program("postgres"), "-D", str(self.data),
                *(f"--{name}={value}" for name, value in settings.items())]

    def _client_command(self) -> list[str]:
        return [self._program("psql"), "--no-psqlrc", "--quiet", "--no-align", "--tuples-only",
                "--field-separator=\t", "--set=ON_ERROR_STOP=1",
                f"host=127.0.0.1 port={self.port} user={USERNAME} dbname={DATABASE} "
                "sslmode=disable gssencmode=disable"]

    def values(self, **more: Any) -> dict[str, Any]:
        return {"host": "127.0.0.1", "port": self.port, "username": USERNAME, "password": PASSWORD,
                "database": DATABASE, "schema": "public", **more}

    def series(self, count: int) -> str:
        return f"generate_series(1, {count}) AS series(n)"

    def document_id(self, table: str, key: object) -> str:
        return f"{DATABASE}_public_{table}_{key}"

    def field(self, table: str, column: str) -> str:
        return f"public_{table}_{column}".lower()


class MariaDb(DatabaseServer):
    service_type = "mysql"
    stop_signal = signal.SIGKILL

    def _mariadbd(self, *flags: str) -> list[str]:
        return ["/usr/sbin/mariadbd", "--no-defaults", f"--datadir={self.data}",
                f"--tmpdir={self.folder}", "--debug-no-sync", "--innodb-flush-method=nosync",
                "--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=0",
                "--innodb-log-file-size=32M", "--innodb-use-native-aio=0",
                "--character-set-server=utf8mb4", *flags]

    def _create(self) -> None:
        # The package's script that does this takes several times as long.
        tables = next(path for name in ("mysql/mysql", "mariadb/mariadb")
                      if (path := Path(f"/usr/share/{name}_system_tables.sql")).exists())
        self._run(["mkdir", str(self.data)])
        self._run(self._mariadbd("--bootstrap"),
                  f"CREATE DATABASE mysql;\nUSE mysql;\n{tables.read_text()}\nFLUSH PRIVILEGES;\n"
                  f"CREATE DATABASE {DATABASE};\n"
                  f"GRANT ALL ON *.* TO {USERNAME}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' "
                  "WITH GRANT OPTION;\n")

    def _server_command(self) -> list[str]:
        tls = [f"--ssl-cert={self.certificate}", f"--ssl-key={self.key}"]
        return self._mariadbd("--bind-address=127.0.0.1", f"--port={self.port}",
                              f"--socket={self.folder}/socket", "--skip-name-resolve",
                              *(tls if self.tls else ["--skip-ssl"]))

    def _client_command(self) -> list[str]:
        return ["mariadb", "--no-defaults", "--protocol=tcp", "--host=127.0.0.1", "--skip-ssl",
                f"--port={self.port}", f"--user={USERNAME}", f"--password={PASSWORD}", "--batch",
                "--raw", "--skip-column-names", "--unbuffered", "--default-character-set=utf8mb4",
                "--init-command=SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT', "
                "time_zone = '+00:00'", DATABASE]

    def values(self, **more: Any) -> dict[str, Any]:
        return {"host": "127.0.0.1", "port": self.port, "user": USERNAME, "password": PASSWORD,
                "database": DATABASE, **more}

    def series(self, count: int) -> str:
        return f"(SELECT seq AS n FROM seq_1_to_{count}) AS series"

    def document_id(self, table: str, key: object) -> str:
        return f"{table}_{key}"


DATABASES: dict[str, type[Database]] = {
    "postgresql": PostgreSql, "mysql": MariaDb, "sqlite": Sqlite}
