"""The `rlcourse` command: every command in this package. The student bundle holds only some."""

import atexit
import gc
import importlib.util
import pkgutil
import sys
from typing import Any

import click

import rlcourse
from rlcourse._console import accept_any_text


class _Course(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            from rlutils.errors import CourseError

            if isinstance(error, CourseError | OSError) and not isinstance(error, BrokenPipeError):
                raise click.ClickException(str(error)) from None
            raise


def commands() -> click.Group:
    description = "Policy-based reinforcement learning: the notebooks and their grader."
    course = _Course("rlcourse", help=description)
    for module in pkgutil.iter_modules(rlcourse.__path__):
        if not module.name.startswith("_"):
            for member in vars(importlib.import_module(f"rlcourse.{module.name}")).values():
                if isinstance(member, click.Command):
                    course.add_command(member)
    return course


def _spare_slow_imports() -> None:
    # jsonschema, under nbformat, would spend a second on this optional grammar for IRIs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # All that nbgrader's `__init__` does is to load its Jupyter extensions, in half a second.
    if "nbgrader" not in sys.modules and (spec := importlib.util.find_spec("nbgrader")):
        sys.modules["nbgrader"] = importlib.util.module_from_spec(spec)


def main() -> None:
    # Importing and grading make many objects that last, which Python would search again and again.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)  # And once more as it exits.
    _spare_slow_imports()
    accept_any_text()
    commands()()


if __name__ == "__main__":
    main()
