from evalhub.reports.templatetags.differences import mark_differences


def test_marking_keeps_an_outputs_white_space_and_its_markup_as_text():
    stretches = [("<i>  a\n", False), ("b & c", True), (" ", False), ("d", True)]
    assert mark_differences(stretches) == "&lt;i&gt;  a\n<mark>b &amp; c</mark> <mark>d</mark>"
