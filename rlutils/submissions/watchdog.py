"""Stop a child process that runs away, without ever blaming it for a busy machine."""

import contextlib
import os
import threading
from dataclasses import dataclass
from pathlib import Path

import psutil

from rlutils.checks.limits import MEMORY_BYTES, THREADS

SCRATCH_BYTES = 64 * 2**20
SCRATCH_FILES = 1000
_POLL_SECONDS = 0.05
_WAITING_FOR_THE_MACHINE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


@dataclass(eq=False)
class Allowance:
    seconds: float
    complaint: str
    spent: float = 0.0

    @property
    def used_up(self) -> bool:
        return self.spent > self.seconds


class Watchdog:
    """Charges the child for processor time and for sleep, but not for waiting for its turn."""

    def __init__(self, pid: int, scratch: Path) -> None:
        self.reason = ""
        self.out_of_time = False
        self.charged_to: tuple[Allowance, ...] = ()
        self._process = psutil.Process(pid)
        self._scratch = scratch
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def kill(self) -> None:
        self._closed.set()
        with contextlib.suppress(psutil.NoSuchProcess):
            self._process.kill()

    def _watch(self) -> None:
        used = 0.0
        last: tuple[Allowance, ...] = ()
        with contextlib.suppress(psutil.NoSuchProcess):
            while not self._closed.wait(_POLL_SECONDS):
                allowances, before = self.charged_to, used
                used = sum(self._process.cpu_times()[:2])
                asleep = self._is_asleep(has_worked=used > before)
                spent = max(used - before, asleep * _POLL_SECONDS)
                for allowance in allowances:
                    # If this thread was kept waiting, the time may have been an earlier step's.
                    allowance.spent += spent if allowance in last else min(spent, _POLL_SECONDS)
                last = allowances
                overdrawn = next((each.complaint for each in allowances if each.used_up), "")
                if reason := overdrawn or self._limit_passed():
                    self.reason, self.out_of_time = reason, bool(overdrawn)
                    self.kill()

    def _is_asleep(self, has_worked: bool) -> bool:
        if psutil.LINUX:
            return self._process.status() not in _WAITING_FOR_THE_MACHINE
        # Windows and macOS call every process running.
        return not has_worked

    def _limit_passed(self) -> str:
        if self._process.memory_info().rss > MEMORY_BYTES:
            return f"It was stopped for using more than {MEMORY_BYTES / 2**30} GB of memory."
        if self._process.num_threads() > THREADS:
            return f"It was stopped for starting more than {THREADS} threads."
        if self._scratch_is_full():
            return "It was stopped for writing too much to disk."
        return ""

    def _scratch_is_full(self) -> bool:
        folders, files, size = [str(self._scratch)], 0, 0
        for folder in folders:
            try:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
                        else:
                            files += 1
                            size += entry.stat(follow_symlinks=False).st_size
                        if max(files, len(folders)) > SCRATCH_FILES or size > SCRATCH_BYTES:
                            return True
            except (FileNotFoundError, NotADirectoryError):
                pass  # It vanished while it was counted.
            except OSError:
                return True  # A folder that is locked, or too deep to look into, may hide anything.
        return False
