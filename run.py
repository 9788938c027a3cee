"""Install what the course needs, if need be, and run a command with it.

python run.py                    opens JupyterLab on the notebooks
python run.py test               runs the tests
python run.py install [EXTRA]    only installs
python run.py COMMAND            runs `rlcourse COMMAND`; try --help
"""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"The course needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if not (ROOT / "rlcourse").is_dir():
        sys.exit(
            "run.py needs the folder that it came in. Extract the whole zip, and run it there."
        )
    if sys.getfilesystemencoding() == "ascii":
        # Otherwise a folder with an accent would seem to be another, and could not be written down.
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | {"PYTHONUTF8": "1"})
    sys.path.insert(0, str(ROOT))
    from rlcourse._console import accept_any_text
    from rlcourse._setup.starting import start

    accept_any_text()
    try:
        return start(ROOT, sys.argv[1:] or ["lab"])
    except OSError as error:
        sys.exit(f"The course could not be set up: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command carries on.")


if __name__ == "__main__":
    sys.exit(main())
