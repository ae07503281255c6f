"""An error's hint is a field of its own."""

import pickle

import pytest
import runyard


def test_a_failed_edit_has_the_nearest_text_as_its_hint(box):
    def failure(old_text):
        with pytest.raises(runyard.Error) as caught:
            box.files.replace("f", old_text, "")
        return pickle.loads(pickle.dumps(caught.value))

    box.files.write("f", "def f():\n    return total\n")
    near = failure("\treturn total")
    assert near.hint == "Nearest is line 2, which differs in indentation:\n    return total"
    assert str(near) == f"f: text not found. {near.hint}"
    assert failure("0123456789").hint is None
