"""Where there is no Landlock, root can give a child a root folder and a user id of its own."""

import errno
import grp
import os
import pwd
import socket
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Above the ids that people are usually given, and within those that a rootless container has.
_USER_IDS = range(61_000, 65_000)


def require_rights() -> None:
    if os.geteuid() != 0:
        raise OSError("you are not root")
    try:
        os.chroot("/")  # This changes nothing.
    except PermissionError:
        raise OSError("root may not use chroot") from None


class Jail:
    """Moves this process into `root`, where children can write to its working folder alone."""

    def __init__(self, root: Path, secrets: Iterable[Path], scratch: Path) -> None:
        self._secrets = list(secrets)
        self._user, self._claim = _claim_user_id()
        try:
            os.chown(scratch, self._user, self._user)
        except OSError as error:
            raise OSError(f"root may not use the user id {self._user} ({error.strerror})") from None
        os.chroot(root)
        if not scratch.samefile(os.curdir):
            raise OSError(f"{scratch} leads elsewhere inside the jail")

    def enforce(self) -> None:
        """Give up root, for good, and prove that the secrets are out of reach."""
        self._claim.close()
        try:
            os.setgroups([])
            os.setresgid(self._user, self._user, self._user)
            os.setresuid(self._user, self._user, self._user)
        except OSError as error:
            raise OSError(f"root may not become another user ({error.strerror})") from None
        for path in self._secrets:
            if _opens(path, os.O_RDONLY):
                raise OSError(f"{path} would be readable")
        if _opens(Path(os.__file__), os.O_WRONLY):
            raise OSError("Python's own files would be writable, as this disk ignores permissions")


def _opens(path: Path, flags: int) -> bool:
    with suppress(OSError):
        os.close(os.open(path, flags))
        return True
    return False


def _claim_user_id() -> tuple[int, socket.socket]:
    """The id is ours while the socket is open. Its name is no file, so a crash leaves nothing."""
    taken = {user.pw_uid for user in pwd.getpwall()} | {group.gr_gid for group in grp.getgrall()}
    claim = socket.socket(socket.AF_UNIX)
    for user in sorted(set(_USER_IDS) - taken):
        try:
            claim.bind(f"\0rlcourse-user-{user}")
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            return user, claim
    raise OSError("no user id is free")
