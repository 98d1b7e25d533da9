"""Real worker processes and a real cluster on this machine, with real deaths."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client

from tests.batch.rig import OUTPUTS, bake, crash_on_cursed, files, inline, outputs, put, wait_until
from tests.formats.models import obj_cube
from windthrow.batch import cluster
from windthrow.cli.app import run

MANY = "--seeds 8 --pieces 40"


@pytest.fixture
def expected(capsys, monkeypatch):
    """The output folder of a run that nothing disturbs."""
    with monkeypatch.context() as patch:
        patch.setattr("windthrow.cli.bake_folder.on_processes", inline)
        bake(capsys, MANY, output="expected")
    return files("expected")


@pytest.fixture
def start():
    """Starts a module of this Python, and ends it after the test."""

    def start(arguments, **options):
        process = subprocess.Popen([sys.executable, "-m", *arguments.split()], **options)
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_model_that_kills_its_worker_costs_no_other(capsys, monkeypatch):
    put("lib/cursed.obj", obj_cube() + "# the largest goes first\n" * 999)
    monkeypatch.setattr("windthrow.batch.library.perform", crash_on_cursed)
    report = bake(capsys, "--jobs 2")
    assert report["names"] == OUTPUTS
    assert "error: cursed.obj: its worker died twice (killed)" in report["err"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_no_worker_and_is_resumed(capsys, start, expected, stop):
    def as_in_a_terminal():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background ignores it

    arguments = f"windthrow bake lib -o out -j 1 {MANY}"
    command = start(arguments, stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal)
    wait_until(lambda: any(Path("out").rglob("*.glb")))
    workers = psutil.Process(command.pid).children()
    (os.kill if stop == signal.SIGKILL else os.killpg)(command.pid, stop)
    assert b"Traceback" not in command.communicate()[1]
    wait_until(lambda: all(map(has_ended, workers)))
    done = len(outputs())
    assert 0 < done < 24
    assert len(bake(capsys, f"--jobs 2 {MANY}")["up_to_date"]) == done
    assert files("out") == expected


def test_a_cluster_gives_the_same_bytes_though_workers_die(capsys, start, expected, monkeypatch):
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    scheduler = start(f"dask scheduler {local} --port 0 --scheduler-file scheduler.json")
    wait_until(lambda: "address" in "".join(map(Path.read_text, Path().glob("scheduler.json"))))
    address = json.loads(Path("scheduler.json").read_text())["address"]
    command = f"dask worker {address} {local} --no-nanny --nthreads 1"
    workers = {worker.pid: worker for worker in (start(command, cwd="lib") for _ in range(2))}
    with Client(address) as client, ThreadPoolExecutor(1) as thread:
        client.wait_for_workers(2, timeout=240)
        victim, pid = client.run(os.getpid).popitem()
        for process in map(psutil.Process, [scheduler.pid, *workers]):
            assert {socket.laddr.ip for socket in process.net_connections()} == {"127.0.0.1"}
        running = thread.submit(bake, capsys, f"--scheduler {address} {MANY}")
        wait_until(lambda: any(Path("out").rglob("*.glb")) and client.processing()[victim])
        workers[pid].kill()
        assert len(outputs()) < 24
        assert not running.result(240)["failed"]
        assert len(client.nthreads()) == 1
    assert files("out") == expected

    put("lib/cursed.obj", obj_cube())
    monkeypatch.setattr("windthrow.batch.library.perform", crash_on_cursed)
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.5)
    assert run(f"bake lib -o out --scheduler {address} {MANY}".split()) == 1
    assert "has no workers; run again to resume" in capsys.readouterr().err

    scheduler.kill()
    scheduler.wait()
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    assert run(f"bake lib -o out --scheduler {address} {MANY}".split()) == 1
    assert f"no dask scheduler answers at {address}" in capsys.readouterr().err
