import subprocess
import sys

from numba.core import caching

from progsmith.common.compiled import compiled

HEAD = "from progsmith.common.compiled import compiled\n"


def test_a_cached_kernel_sees_an_edit_to_one_that_it_calls(tmp_path):
    outer = "from inner import inner\n@compiled\ndef outer(): return inner()\nprint(outer())"
    (tmp_path / "outer.py").write_text(HEAD + outer)
    printed = []
    for value in 1, 22:
        (tmp_path / "inner.py").write_text(f"{HEAD}@compiled\ndef inner(): return {value}")
        printed.append(int(subprocess.check_output([sys.executable, tmp_path / "outer.py"])))
    assert printed == [1, 22] and list(tmp_path.rglob("outer*.nbi"))


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])

    def double(value):
        return 2 * value

    assert compiled(double)(21) == 42


KERNEL = """
import sys
from progsmith.common.compiled import compiled

@compiled
def double(value):
    return 2 * value

print(flush=True)
sys.stdin.read()
print(double(21), sum(double.stats.cache_hits.values()))
"""


def test_of_two_processes_that_meet_a_kernel_together_only_one_compiles_it(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    processes = [subprocess.Popen([sys.executable, "kernel.py"], **pipes) for _ in range(2)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert sorted(process.stdout.read() for process in processes) == ["42 0\n", "42 1\n"]
    assert [process.wait() for process in processes] == [0, 0]
