"""PostgreSQL, OpenSearch and Chroma as real servers on free loopback ports, to be killed and restarted.

`TEST_SERVERS` names the conda prefix that holds the first two; they are installed there if they are missing.
Both refuse to run as root, so root runs them as `nobody`, who must be able to read that folder.
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import httpx
import psutil
import psycopg

PACKAGES = ("postgresql=18", "pgvector=0.8", "opensearch=3.5", "rclone")
START_SECONDS = 300
_USER = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


@cache
def prefix():
    default = Path(tempfile.gettempdir()) / f"sourcebook-servers-{os.geteuid()}"
    folder = Path(os.environ.get("TEST_SERVERS") or default).absolute()
    if not all((folder / "bin" / program).exists() for program in ("postgres", "rclone")):
        if not shutil.which("micromamba"):
            raise RuntimeError(f"Install micromamba, or set TEST_SERVERS to a conda prefix with {PACKAGES}.")
        create = ["micromamba", "create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, "--prefix", folder, *PACKAGES], check=True)
    (folder / "libexec" / "opensearch" / "plugins").mkdir(exist_ok=True)
    return folder


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


class Service:
    """One server process and its folder. As a context manager it is started, then killed and removed.

    A folder given as `kept` stays, and a later server starts from the data in it.
    """

    user = _USER

    def __init__(self, command, **variables):
        self._command = list(map(str, command))
        self._variables = {"PATH": os.defpath, "HOME": str(self.folder), "LANG": "C.UTF-8"} | variables
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        if not self._kept:
            shutil.rmtree(self.folder, ignore_errors=True)

    def make_folder(self, kept=None):
        """Outside pytest's folders, which other users may not enter."""
        self._kept = kept
        self.folder = kept or Path(tempfile.mkdtemp(prefix=f"sourcebook-{type(self).__name__.lower()}-"))
        self.folder.mkdir(exist_ok=True)
        if self.user:
            shutil.chown(self.folder, self.user["user"])

    def start(self):
        self.launch()
        self.wait()

    def launch(self):
        if self.process is None:
            with (self.folder / "output.log").open("a") as log:
                self.process = psutil.Popen(
                    self._command,
                    env=self._variables,
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    **self.user,
                )

    def wait(self):
        deadline = time.monotonic() + START_SECONDS
        while True:
            with suppress(httpx.HTTPError, psycopg.OperationalError):
                return self.probe()
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError((self.folder / "output.log").read_text()[-4000:])
            time.sleep(0.2)

    def kill(self):
        """As a crash would: the process and its children get no chance to tidy up."""
        if self.process is None:
            return
        family = []
        with suppress(psutil.NoSuchProcess):
            self.process.suspend()  # So that it starts no more children.
            family = [*self.process.children(recursive=True), self.process]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()
        while any(map(_is_alive, family)):
            time.sleep(0.02)
        self.process = None

    def restart(self):
        self.kill()
        self.start()


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Postgres(Service):
    """`options` are server settings, such as `shared_buffers="1GB"`."""

    def __init__(self, kept=None, **options):
        self.make_folder(kept)
        [self.port] = free_ports(1)
        programs, data = prefix() / "bin", self.folder / "data"
        # Not the C locale: code that relies on byte order must say so itself.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        initdb = [programs / "initdb", data, "--username=sourcebook", "--auth=trust", "--no-sync", *locale]
        if not data.exists():
            subprocess.run(initdb, check=True, cwd=self.folder, stdout=subprocess.DEVNULL, **self.user)
        options |= {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        # Files in its own folder, since shared memory would outlive a kill.
        options |= {"dynamic_shared_memory_type": "mmap"}
        super().__init__([programs / "postgres", "-D", data, *(f"--{k}={v}" for k, v in options.items())])

    def url(self, database="postgres"):
        return f"postgresql://sourcebook@127.0.0.1:{self.port}/{database}"

    def execute(self, statement, url=None):
        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        """The URL of an empty one."""
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def probe(self):
        self.execute("SELECT 1")


class SearchNode(Service):
    def __init__(self, port, transport_port, seeds, java_options, kept):
        self.make_folder(kept)
        self.url = f"http://127.0.0.1:{port}"
        home, config = prefix() / "libexec" / "opensearch", self.folder / "config"
        shutil.copytree(home / "config", config, dirs_exist_ok=True)
        # The stock options write logs and heap dumps into the installation.
        stock = (config / "jvm.options").read_text().splitlines()
        kept = [line for line in stock if "logs/" not in line and "HeapDump" not in line]
        (config / "jvm.options").write_text("\n".join(kept))
        if self.user:
            shutil.chown(config, self.user["user"])
        settings = {
            "cluster.name": f"test-{seeds[0]}",
            "node.name": f"node-{transport_port}",
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": transport_port,
            "discovery.seed_hosts": ",".join(f"127.0.0.1:{seed}" for seed in seeds),
            "cluster.initial_cluster_manager_nodes": f"node-{seeds[0]}",
            "node.roles": "cluster_manager,data" if transport_port == seeds[0] else "data",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        super().__init__(
            [home / "bin" / "opensearch", *(f"-E{name}={value}" for name, value in settings.items())],
            OPENSEARCH_JAVA_HOME=str(prefix() / "lib" / "jvm"),
            OPENSEARCH_PATH_CONF=str(config),
            OPENSEARCH_TMPDIR=str(self.folder),
            OPENSEARCH_JAVA_OPTS=java_options,
        )

    def probe(self):
        httpx.get(f"{self.url}/_cluster/health?wait_for_status=yellow", trust_env=False).raise_for_status()


class OpenSearch:
    """Two nodes cannot elect a manager once one is lost, so `nodes[0]` manages and the rest hold data."""

    def __init__(self, nodes=1, java_options="-Xms512m -Xmx512m -XX:TieredStopAtLevel=1", kept=None):
        ports = free_ports(2 * nodes)
        seeds = ports[nodes:]
        self.nodes = [
            SearchNode(ports[n], seeds[n], seeds, java_options, kept and kept / f"opensearch-{n}")
            for n in range(nodes)
        ]
        self.url = ",".join(node.url for node in self.nodes)

    def __enter__(self):
        with ExitStack() as stack:
            for node in self.nodes:
                stack.push(node)
            self.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start(self):
        """Those of the nodes that are not running."""
        for node in self.nodes:
            node.launch()
        for node in self.nodes:
            node.wait()

    def request(self, method, path, body=None):
        response = httpx.request(method, self.nodes[0].url + path, json=body, timeout=120, trust_env=False)
        assert response.is_success, response.text
        return response.json()

    def wait_until_green(self):
        """Every shard has all its copies, so that a node can be lost."""
        self.request("GET", "/_cluster/health?wait_for_status=green&timeout=100s")


class Chroma(Service):
    user = {}  # noqa: RUF012 (it runs from this Python's environment, which only its owner may be able to read)

    def __init__(self):
        self.make_folder()
        [self.port] = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}"
        place = ["--path", self.folder / "data", "--host", "127.0.0.1", "--port", self.port]
        super().__init__(
            [Path(sys.executable).with_name("chroma"), "run", *place], ANONYMIZED_TELEMETRY="False"
        )

    def probe(self):
        httpx.get(f"{self.url}/api/v2/heartbeat", trust_env=False).raise_for_status()
