from autograder.course.settings import configure

c = get_config()  # type: ignore[name-defined]  # noqa: F821

# Grade with the course's own confined engine, in `nbgrader autograde` and in Formgrader too.
# Without this line nbgrader would run submissions unconfined, on the visible cases only.
configure(c, __file__)

# The percentage of its marks that a notebook loses for each day, or part of one, that it is late.
c.LatePenalty.percent_per_day = 0
