"""Yanwai on a stack, with the default settings: its processes, and what can be seen of them from outside."""

import os
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psutil
from celery import Celery
from sqlalchemy import NullPool
from sqlalchemy.exc import OperationalError

from fault_suite.stacks import Sqlite, Stack
from tests.live import Server, find_free_port, wait_for

QUEUES = ("light", "llm", "training")


class Site:
    def __init__(self, stack: Stack, logs: Path) -> None:
        self.stack, self.data, self.port, self.log = stack, stack.data, find_free_port(), logs / "yanwai.log"
        self.log.touch()
        self.broker = Celery(broker=stack.broker_url, set_as_current=False)
        if isinstance(stack, Sqlite):
            self.broker.conf.broker_transport_options = {"poolclass": NullPool}

    def run(self, *arguments: str) -> "subprocess.Popen[bytes]":
        """As from a terminal of its own."""
        environment = {"YANWAI_DATA_DIR": str(self.data), "YANWAI_LOG_LEVEL": "WARNING", **self.stack.environment}
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "yanwai", *arguments],
                env={**os.environ, **environment},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def serve(self) -> None:
        starts = self.log.read_text().count("is running at")
        process = self.run("serve", "--port", str(self.port))
        self.server = Server(f"http://127.0.0.1:{self.port}", process, self.log)
        wait_for(lambda: self.log.read_text().count("is running at") > starts or process.poll() is not None)
        assert process.poll() is None, self.log.read_text()[-2000:]

    def press_ctrl_c(self) -> None:
        os.killpg(self.server.process.pid, signal.SIGINT)
        self.server.process.wait(60)

    def find_processes(self, word: str = "") -> list[psutil.Process]:
        """Those that use this site's data folder, whoever their parent is now, with `word` in their command."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if (not word or word in process.cmdline()) and process.environ().get("YANWAI_DATA_DIR") == str(
                    self.data
                ):
                    found.append(process)
        return found

    def find_child(self, word: str) -> psutil.Process:
        return next(child for child in psutil.Process(self.server.process.pid).children() if word in child.cmdline())

    def find_job_processes(self) -> dict[int, list[psutil.Process]]:
        """By job. A process keeps its job's lock file open while it runs the handler."""
        found = defaultdict(list)
        for process in self.find_processes("yanwai.jobs.child"):
            with suppress(psutil.Error):
                for path in (Path(file.path) for file in process.open_files()):
                    if path.parent == self.data / "jobs":
                        found[int(path.stem)].append(process)
        return found

    def kill_all(self) -> None:
        for process in self.find_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        with closing(self.stack.connect()) as connection:
            return list(connection.execute(sql).fetchall())

    def broker_answers(self) -> bool:
        with suppress(OperationalError), self.broker.connection_for_write() as connection:
            return all(connection.default_channel.queue_declare(queue) for queue in QUEUES)
        return False

    def deliver_twice(self) -> bool:
        """Put one message for each queue on the broker twice. Returns whether the worker took them all."""
        with self.broker.connection_for_write() as connection:
            for queue in QUEUES * 2:
                message = {"args": [queue], "queue": queue, "task_id": f"twice-{queue}"}
                self.broker.send_task("yanwai.wake", **message, connection=connection)
            channel = connection.default_channel
            with suppress(AssertionError):
                return wait_for(lambda: not any(channel.queue_declare(queue).message_count for queue in QUEUES), 60)
        return False

    def find_litter(self) -> list[str]:
        """What an interrupted writer left: stages, checkpoints, scratch folders, and releases that no row names."""
        kept = {path for (path,) in self.query("SELECT path FROM yanwai_annotation_release")}
        patterns = ("**/.*", "**/*.partial", "scratch/*", "jobs/*")
        litter = {path for pattern in patterns for path in self.data.glob(pattern)}
        litter |= {path for path in self.data.glob("releases/*") if f"releases/{path.stem}" not in kept}
        return sorted(str(path.relative_to(self.data)) for path in litter)
