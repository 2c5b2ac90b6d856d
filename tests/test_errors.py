from scoring.errors import describe


def test_an_unexpected_error_does_not_show_its_text():
    assert describe(KeyError("MARKER")) == "Unexpected KeyError. Please report this line."
