"""Whether a worker's process is still there."""

import contextlib
import os
import socket

import psutil

from harnessc.fleet.database import Data


def place() -> str:
    """Workers of one place can see each other's processes."""
    with contextlib.suppress(OSError):
        return f"{socket.gethostname()} {psutil.boot_time():.0f} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()


def has_died(worker: Data) -> bool:
    """Known at once for a worker of this place. For others only silence tells."""
    if worker["is_dead"] or worker["place"] != place():
        return bool(worker["is_dead"])
    try:
        process = psutil.Process(worker["pid"])
        return process.status() == psutil.STATUS_ZOMBIE or abs(process.create_time() - worker["born"]) > 1
    except psutil.NoSuchProcess:
        return True
