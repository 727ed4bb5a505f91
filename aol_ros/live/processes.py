"""`aol` commands as child processes."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

AOL = (sys.executable, "-m", "aol_ros")
STOP_TIMEOUT_S = 10


@contextmanager
def child(*command: str, log: IO[str]) -> Iterator["subprocess.Popen[bytes]"]:
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
