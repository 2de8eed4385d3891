import shutil
import subprocess
import sys

import pytest

import progsmith
from progsmith.languages.circuits.generator import problem_text
from progsmith.languages.circuits.logic import every_row, full_columns
from progsmith.languages.circuits.source import Source

NEGATION = problem_text("a", ("not", "a"), {"S": ["a", ("and", "S", "S")]})
AWKWARD = """(define-fun pick ((x Bool) (y Bool) (z Bool)) Bool (and x (=> y z)))
(synth-fun f ((wire Bool) (|a b| Bool) (out Bool)) Int
  ((Start Int ((- (ite B 1 0) (ite B 2 0)))) (B Bool (wire |a b| out true (pick B B B)))))
(declare-var p Bool) (declare-var q Bool) (declare-var r Bool)
(constraint (= (f p q r) (- (ite (pick p q r) 1 0) (ite q 2 0))))"""


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    folder = progsmith.generate("circuits", tmp_path_factory.mktemp("problems"), size=4)
    (folder / "negation.sl").write_text(NEGATION)
    (folder / "it's awkward.SL").write_text(AWKWARD)
    return folder


@pytest.fixture(scope="module")
def solved(problems, tmp_path_factory, prefect_url):
    store = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("progsmith.search.circuits.state.BATCH", 4)
        return progsmith.learn(problems, run="c", workers=1, store=store), store


def test_synth_prints_a_response_and_loads_nothing_heavy(problems, cli):
    script = (
        "import sys; sys.modules.update(torch=None, prefect=None, typer=None, numpy=None); "
        "from progsmith.cli.entry import main; main()"
    )
    command = [sys.executable, "-c", script, "synth", problems / "shallow-001.sl"]
    assert subprocess.check_output(command, text=True).startswith("(define-fun wanted ((x0 Bool)")
    assert cli("synth", problems / "negation.sl").stdout == "infeasible\n"
    assert cli("synth", problems / "shallow-001.sl", "--time", 0, status=1).stdout == "fail\n"
    assert cli.json("synth", problems / "negation.sl")["verdict"] == "infeasible"
    assert "--time" in cli("synth", problems / "negation.sl", "--time", "x", status=2).stderr
    assert "absent.sl" in cli("synth", problems / "absent.sl", status=2).stderr


def test_a_folder_is_decided_and_each_circuit_is_a_chosen_candidate(solved, problems):
    run, store = solved
    assert (run.show()["stop_reason"], run.show()["open"]) == ("all decided", 0)
    assert progsmith.sql(
        "SELECT problem, program FROM candidates WHERE chosen ORDER BY problem", store=store
    ) == progsmith.sql("SELECT problem, program FROM problems WHERE program NOTNULL", store=store)
    assert run.evaluate(problems).items() >= {"accuracy": 1, "wrong": 0}.items()
    assert run.problem("negation").show()["problems"][0]["verdict"] == "infeasible"
    assert "`-- " in "".join(run.problem("timed-000.sl").show()["listing"])


def test_predict_answers_only_the_files_that_it_has_seen(solved, problems, tmp_path):
    shutil.copy(problems / "negation.sl", tmp_path / "renamed.sl")
    (tmp_path / "unseen.sl").write_text(NEGATION.replace("and", "or"))
    assert [row["prediction"] for row in solved[0].predict(tmp_path)] == ["infeasible", None]


def test_export_never_overwrites_a_problem(solved, problems):
    with pytest.raises(progsmith.InputError, match="is not an export"):
        solved[0].export(problems)
    assert (problems / "negation.sl").read_text() == NEGATION


@pytest.mark.skipif(not shutil.which("iverilog"), reason="Icarus Verilog is not installed")
def test_exported_verilog_simulates_as_the_file_asked(solved, problems, tmp_path):
    solved[0].export(tmp_path)
    assert (tmp_path / "negation.sl").read_text().endswith("\ninfeasible\n")
    for file in tmp_path.glob("*.v"):
        problem = Source.read(next(problems.glob(f"{file.stem}.*"))).problem
        count, name = problem.inputs, file.read_text().split("module ")[1].split()[0]
        ports = "".join(f"row[{at}], " for at in range(count))
        bench = f"""module bench; integer row; {name} it({ports});
            initial for (row = 0; row < {1 << count}; row = row + 1) #1 $display("%0d", it.out);
            endmodule"""
        (tmp_path / "bench.sv").write_text(bench)
        subprocess.run(["iverilog", file, "bench.sv"], cwd=tmp_path, check=True)
        seen = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, text=True).split()
        columns, ones = full_columns(count), every_row(count)
        tables = [problem.logic.table(goal.on, columns, ones) for goal in problem.goals]
        bits = (
            sum((t >> row & 1) << at for at, t in enumerate(tables)) for row in range(1 << count)
        )
        assert list(map(int, seen)) == [(problem.numbers or (0, 1))[each] for each in bits]


def test_a_gradient_run_resumes_with_its_counterexamples(
    problems, tmp_path, prefect_url, check_worked_queries
):
    data = tmp_path / "data"
    data.mkdir()
    shutil.copy(problems / "timed-000.sl", data)
    options = {"strategy": "gradient", "settings": {"gradient.examples": 2}, "workers": 1}
    progsmith.learn(data, run="whole", rounds=4, store=tmp_path, **options)
    progsmith.learn(data, run="parts", rounds=2, store=tmp_path, **options)
    progsmith.resume("parts", rounds=4, workers=1, store=tmp_path)
    for view in ("tries", "candidates", "counterexamples"):
        query = f"SELECT * EXCLUDE (run) FROM {view} WHERE run = '{{}}' ORDER BY round"
        whole, parts = (progsmith.sql(query.format(r), store=tmp_path) for r in ("whole", "parts"))
        assert whole == parts
        assert len(whole) >= 2
    check_worked_queries("Circuits", tmp_path)

    shutil.copy(problems / "negation.sl", data)
    assert progsmith.resume("parts", rounds=4, store=tmp_path).problem("negation").show()["open"]
    (data / "timed-000.sl").write_text(NEGATION)
    with pytest.raises(progsmith.InputError, match=r"timed-000\.sl: changed since"):
        progsmith.resume("parts", store=tmp_path)
