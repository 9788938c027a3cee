"""The one error that is shown to users as a message, without a traceback."""

from numbers import Integral


class CourseError(Exception):
    """Something that the user can put right. The message says what and how."""

    def _render_traceback_(self) -> list[str]:
        """Make Jupyter show the message alone."""
        return [str(self)]


def whole_number(name: str, value: object, least: int) -> int:
    """The argument called `name` as an `int`, or that error."""
    if not isinstance(value, int | Integral) or int(value) < least:
        raise CourseError(f"`{name}` must be a whole number from {least}, not {value!r}.")
    return int(value)
