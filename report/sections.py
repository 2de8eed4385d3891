"""The report's sections, in order.

A section is a function in a file of its own. It reads the views, and returns None if the run has
no rows for it. So no section asks what kind of run it is, and a new kind gets those that apply.
"""

from collections.abc import Callable

from progsmith._report.blocks import Section
from progsmith._report.failures import failures
from progsmith._report.history import History
from progsmith._report.learning import learning_curves
from progsmith._report.settings import settings
from progsmith.jobs.circuits.report import circuit_sizes, circuits, counterexamples, verdicts
from progsmith.jobs.derivation.graph_report import derivation_weights
from progsmith.jobs.derivation.report import chosen_program, size_against_score
from progsmith.jobs.questions.report.graph import program_graph
from progsmith.jobs.questions.report.pools import pools_over_time
from progsmith.jobs.questions.report.programs import learned_programs, program_sizes
from progsmith.jobs.series.report import ethogram, plain_words

SECTIONS: list[Callable[[History], Section | None]] = [
    plain_words,
    ethogram,
    chosen_program,
    verdicts,
    circuits,
    learning_curves,
    pools_over_time,
    learned_programs,
    program_graph,
    program_sizes,
    size_against_score,
    circuit_sizes,
    counterexamples,
    derivation_weights,
    failures,
    settings,
]
