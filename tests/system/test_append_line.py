from gitloop.system.append_line import append_line


def test_a_line_that_was_cut_short_does_not_take_the_next_with_it(tmp_path):
    log = tmp_path / "new/log"
    append_line(str(log), b"cut", 100)
    append_line(str(log), b"one\n", 100)
    append_line(str(log), b"two\n", 100)
    assert log.read_bytes() == b"cut\none\ntwo\n"


def test_one_older_file_is_kept(tmp_path):
    for number in range(7):
        append_line(str(tmp_path / "log"), b"%d\n" % number, 5)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"log.1": b"3\n4\n5\n", "log": b"6\n"}
