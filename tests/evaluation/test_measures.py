import ir_measures
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sourcebook.interfaces.evaluation.measures import measure

DOCUMENTS = [f"d{number}" for number in range(120)]


@given(
    st.randoms(use_true_random=True),
    st.integers(0, len(DOCUMENTS)),
    st.lists(st.integers(-1, 3), min_size=1, max_size=40),
)
def test_the_measures_equal_those_of_ir_measures(random, length, given_grades):
    ranked = random.sample(DOCUMENTS, length)
    grades = dict(zip(random.sample(DOCUMENTS, len(given_grades)), given_grades, strict=True))
    ours = measure(ranked, grades)
    run = {"q": {doc_id: -float(rank) for rank, doc_id in enumerate(ranked)}}
    theirs = ir_measures.calc_aggregate(list(map(ir_measures.parse_measure, ours)), {"q": grades}, run)
    assert ours == pytest.approx({str(name): value for name, value in theirs.items()})
