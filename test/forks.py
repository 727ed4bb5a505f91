"""`aol` in a fork of a process that has loaded torch, which takes longer than most commands do.

A fork has its own signals, streams and exit status. It skips the interpreter's start and its
shutdown, so a test of either asks for a `fresh` process.
"""

import multiprocessing
import os
import sys
from contextlib import contextmanager

from aol_ros.live import processes

FORKS = multiprocessing.get_context("forkserver")
# None of these starts a thread, or loads OpenCV or ROS, whose settings `aol` itself must choose.
FORKS.set_forkserver_preload(
    [
        *("pytest", "rosbags.highlevel", "scipy.optimize", "scipy.spatial.transform"),
        *("aol_ros.pipeline", "aol_ros.trajectory.forecaster"),
    ]
)


class Fork:
    """As much of Popen as the tests use. The output is appended to the two files."""

    def __init__(self, arguments, stdout, stderr, cwd=None):
        setting = dict(os.environ), cwd or os.curdir, stdout, stderr
        self._process = FORKS.Process(target=_become_aol, args=(arguments, *setting))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        assert self.poll() is not None, f"still running after {timeout} s"
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.terminate()
        self._process.join(processes.STOP_TIMEOUT_S)
        self._process.kill()
        self._process.join()


@contextmanager
def child(*command, log, fresh=False):
    """As `processes.child`, but `aol` is forked."""
    program, arguments = command[: len(processes.AOL)], command[len(processes.AOL) :]
    if fresh or program != processes.AOL:
        started = processes.child(*command, log=log)
    else:
        path = f"/proc/{os.getpid()}/fd/{log.fileno()}"  # a temporary file has no other name
        started = Fork(arguments, path, path)
    with started as process:
        yield process


def _become_aol(arguments, environment, cwd, stdout, stderr):
    from aol_ros.cli.main import main

    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = environment.get("PYTHONPATH", "").split(os.pathsep)
    os.chdir(cwd)
    for stream, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), stream)
    sys.exit(main(arguments))
