import json
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from toolmend.wire import density


@given(st.lists(st.text('\\",{[a', max_size=9), min_size=1, max_size=9), st.integers(1, 9))
def test_marks_inside_strings_are_not_values_wherever_a_slice_ends(texts, step):
    body = json.dumps(texts).encode()
    with mock.patch.object(density, "_STEP", step):
        assert not density.has_more_values(body, len(texts))
        assert density.has_more_values(body, len(texts) - 1)
