from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.marking.ordering import similar_together

IDEAS = [
    "the expected score is zero so the mean is unchanged",
    "a constant has no gradient",
    "variance grows linearly with c , use more episodes",
]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(IDEAS), st.sampled_from(["", "I think", "Well"]))))
def test_each_idea_comes_in_one_run(answers):
    order = similar_together([f"{opening} {idea}" for idea, opening in answers])
    assert sorted(order) == list(range(len(answers)))
    runs = [idea for idea, _ in groupby(answers[at][0] for at in order)]
    assert len(runs) == len(set(runs))
