"""A worker process of `serve`. It answers searches and other quick reads, and forwards the rest."""

import logging
import os
import pickle
import shutil
import socket
import sys
import threading
from contextlib import closing

from sourcebook.core.book import Sourcebook
from sourcebook.interfaces.http.app import create_app
from sourcebook.interfaces.http.supervisor import READY, WorkerPlan
from sourcebook.interfaces.http.uvicorn_server import LOG_FORMAT, UvicornServer
from sourcebook.interfaces.tenants.host import Host


def main() -> None:
    plan: WorkerPlan = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_main_process, args=[plan], daemon=True).start()
    logging.basicConfig(format=LOG_FORMAT)
    with (
        Sourcebook(plan.store, settings=plan.settings, create=False) as book,
        closing(Host(book, jobs=False, indexes=False, closed=plan.requires_token)) as host,
    ):
        host.throttle.requests = plan.shared.request_count()
        app = create_app(host, shared=plan.shared)
        server = UvicornServer(app, plan.settings, on_start=lambda: os.write(1, f"{READY}\n".encode()))
        server.run_on(socket.socket(fileno=int(sys.argv[1])))


def _exit_with_main_process(plan: WorkerPlan) -> None:
    """The input ends only if the main process was killed, which then left the shared folder behind."""
    os.read(0, 1)
    shutil.rmtree(plan.shared.path, ignore_errors=True)
    os._exit(1)
