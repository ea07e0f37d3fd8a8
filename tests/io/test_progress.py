from kgnli.io.progress import progress


def test_reading_has_a_bar_only_outside_other_work():
    with progress("Retrieving", 9, "pairs"), progress("Reading", 9, "B") as within:
        assert within.disable
    with progress("Reading", 9, "B") as alone, progress("Retrieving", 9, "pairs") as work:
        assert (alone.disable, work.disable) == (False, False)
