"""Real servers on loopback, started for the tests and the benchmarks."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

PASSWORD = "CANARY p@ss'w/rd%;"


@dataclass(frozen=True)
class Server:
    port: int
    home: Path
    user: str = ""
    password: str = PASSWORD
    restart: object = None

    def entry(self, kind, database, **settings):
        """Its registry entry. `variables` holds what that names."""
        fields = {
            "username": f"{kind.upper()}_TEST_USER",
            "password": f"{kind.upper()}_TEST_PASSWORD",
        }
        return {
            "type": kind,
            "connection": {
                "host": "127.0.0.1",
                "port": self.port,
                "database": database,
                **settings,
            },
            "credentials": {"resolver": "env_var", "fields": fields},
        }

    def variables(self, kind):
        return {
            f"{kind.upper()}_TEST_USER": self.user,
            f"{kind.upper()}_TEST_PASSWORD": self.password,
        }


def find(name):
    """The folders in DPONE_TEST_SERVERS come first. Debian keeps servers off the PATH."""
    folders = [
        *os.environ.get("DPONE_TEST_SERVERS", "").split(os.pathsep),
        *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True),
        "/usr/sbin",
        *os.get_exec_path(),
    ]
    for found in filter(None, (shutil.which(name, path=folder) for folder in folders)):
        # MariaDB answers to MySQL's name too.
        if name != "mysqld" or b"MariaDB" not in subprocess.check_output([found, "--version"]):
            return found
    return None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _home(owner):
    """A folder, and who runs in it: databases refuse to run as root."""
    user = owner if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="dpone-server-") as folder:
        if user:
            shutil.chown(folder, user)
        yield Path(folder), user


def _started(argv, home, user, ready, env):
    with (home / "log").open("w") as log:
        process = subprocess.Popen(argv, cwd=home, user=user, stdout=log, stderr=log, env=env)
    deadline = time.monotonic() + 60
    while True:
        try:
            ready()
            return process
        except Exception:  # noqa: BLE001
            if process.poll() is not None or time.monotonic() > deadline:
                process.kill()
                process.wait()
                raise RuntimeError((home / "log").read_text()) from None
            time.sleep(0.1)


@contextmanager
def _running(argv, home, user, ready, stop=signal.SIGTERM, env=None):
    """Gives a function that stops the server with a signal, and starts it again."""
    process = _started(argv, home, user, ready, env)

    def restart(how):
        nonlocal process
        process.send_signal(how)
        process.wait()
        process = _started(argv, home, user, ready, env)

    try:
        yield restart
    finally:
        process.send_signal(stop)
        process.wait()


def _certificate(home, user):
    """Self-signed, for the name `localhost` alone."""
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -keyout tls.key -out tls.crt"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*request.split(), *names], cwd=home, user=user, check=True, capture_output=True)


def postgres_connection(server, database="postgres", **options):
    import psycopg

    return psycopg.connect(
        host="127.0.0.1",
        port=server.port,
        dbname=database,
        **{"user": server.user, "password": server.password, "autocommit": True, **options},
    )


@contextmanager
def postgres(*settings, disk=None):
    """With a `disk` of tests/faults, its tables and its log of changes are on that."""
    entry, data = (disk.entry, disk.path / "data") if disk else ([], "data")
    with _home(None if disk else "postgres") as (home, user):
        server = Server(free_port(), home, "loader")
        (home / "password").write_text(PASSWORD)
        setup = "-U loader --pwfile password -A scram-sha-256 -E UTF8 --locale C --no-sync"
        argv = [*entry, find("initdb"), "-D", data, *setup.split()]
        argv += ["--wal-segsize=1"] if disk else []
        subprocess.run(argv, cwd=home, user=user, check=True, capture_output=True)
        _certificate(home, user)
        tls = ("ssl=on", f"ssl_cert_file={home}/tls.crt", f"ssl_key_file={home}/tls.key")
        argv = [*entry, find("postgres"), "-D", data, "-k", home]
        argv += ["-h", "127.0.0.1", "-p", str(server.port)]
        argv += [f"--{setting}" for setting in (*tls, *settings)]
        with _running(
            argv, home, user, lambda: postgres_connection(server).close(), signal.SIGINT
        ) as restart:
            yield replace(server, restart=restart)


@contextmanager
def pgbouncer(behind, mode):
    """In front of every database of a PostgreSQL."""
    with _home("postgres") as (home, user):
        server = replace(behind, port=free_port(), home=home, restart=None)
        (home / "users").write_text(f'"{server.user}" "{server.password}"\n')
        (home / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={behind.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {server.port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = users\npool_mode = {mode}\n"
        )
        argv = [find("pgbouncer"), "pgbouncer.ini"]
        # After SIGTERM later versions wait for their clients, and a background job ignores SIGQUIT.
        with _running(
            argv, home, user, lambda: postgres_connection(server).close(), signal.SIGKILL
        ):
            yield server


def mariadb_connection(server, database=None, *, tls=False):
    """To MySQL too, once a connection with `tls` has made it cache the password."""
    import mysql.connector

    return mysql.connector.connect(
        host="127.0.0.1",
        port=server.port,
        user=server.user,
        password=server.password,
        database=database,
        ssl_disabled=not tls,
        autocommit=True,
    )


@contextmanager
def _mysql_family(owner, install, serve, *settings):
    with _home(owner) as (home, user):
        server = Server(free_port(), home, "loader")
        common = ["--no-defaults", f"--datadir={home}/data", *settings]
        argv = [find(install[0]), *common, *install[1:]]
        subprocess.run(argv, cwd=home, user=user, check=True, capture_output=True)
        _certificate(home, user)
        quoted = PASSWORD.replace("'", "''")
        (home / "init.sql").write_text(
            f"CREATE USER IF NOT EXISTS loader@'127.0.0.1' IDENTIFIED BY '{quoted}';\n"
            "GRANT ALL ON *.* TO loader@'127.0.0.1' WITH GRANT OPTION;\n"
        )
        argv = [find(serve[0]), *common, *serve[1:], f"--init-file={home}/init.sql"]
        argv += ["--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={home}/socket"]
        argv += [f"--ssl-cert={home}/tls.crt", f"--ssl-key={home}/tls.key", "--skip-name-resolve"]
        argv += ["--character-set-server=utf8mb4", "--default-time-zone=+09:00"]
        with _running(
            argv, home, user, lambda: mariadb_connection(server, tls=True).close()
        ) as restart:
            yield replace(server, restart=restart)


def mariadb():
    install = ["mariadb-install-db", "--skip-test-db"]
    return _mysql_family("mysql", install, ["mariadbd"], "--innodb-log-file-size=16M")


def mysql():
    """MySQL itself. It agrees to run as root, who may be alone in reaching its folder."""
    settings = ["--innodb-redo-log-capacity=16M", "--innodb-doublewrite=OFF", "--skip-log-bin"]
    settings += ["--user=root"] if os.geteuid() == 0 else []
    install, serve = ["mysqld", "--initialize-insecure"], ["mysqld", "--mysqlx=OFF"]
    return _mysql_family(None, install, serve, *settings)


@contextmanager
def vault():
    """A dev server, whose root token is the password."""
    import hvac

    with _home(None) as (home, _):
        server = Server(free_port(), home, password="CANARY-token")
        argv = [find("vault"), "server", "-dev", "-dev-no-store-token"]
        argv += [
            f"-dev-listen-address=127.0.0.1:{server.port}",
            f"-dev-root-token-id={server.password}",
        ]
        client = hvac.Client(f"http://127.0.0.1:{server.port}", server.password)

        def ready():
            client.secrets.kv.v2.create_or_update_secret("ready", {"ready": "yes"})

        with _running(argv, home, None, ready, env={"HOME": str(home), "PATH": os.environ["PATH"]}):
            client.adapter.close()
            yield server


def keep_in_vault(server, path, secret):
    import hvac

    client = hvac.Client(f"http://127.0.0.1:{server.port}", server.password)
    with closing(client.adapter):
        client.secrets.kv.v2.create_or_update_secret(path, secret)
