import subprocess
import sys

HEAD = "from progsmith.common.compiled import compiled\n"


def test_a_cached_kernel_sees_an_edit_to_one_that_it_calls(tmp_path):
    outer = "from inner import inner\n@compiled\ndef outer(): return inner()\nprint(outer())"
    (tmp_path / "outer.py").write_text(HEAD + outer)
    printed = []
    for value in 1, 22:
        (tmp_path / "inner.py").write_text(f"{HEAD}@compiled\ndef inner(): return {value}")
        printed.append(int(subprocess.check_output([sys.executable, tmp_path / "outer.py"])))
    assert printed == [1, 22] and list(tmp_path.rglob("outer*.nbi"))
