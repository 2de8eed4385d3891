import io

import pytest
from matplotlib.figure import Figure

import progsmith
from progsmith.languages.charts.language import language as charts
from progsmith.languages.charts.picture import decode
from progsmith.languages.charts.reader.read import read_chart
from progsmith.languages.charts.subject import Subject, find_label
from progsmith.languages.library import Library


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """Ten generated charts, two of each kind."""
    return progsmith.generate("charts", tmp_path_factory.mktemp("sample"), size=180, seed=3)


@pytest.fixture(scope="session")
def drawn():
    """Read the chart that a function draws with matplotlib's defaults."""

    def read(draw, **options):
        figure, file = Figure(), io.BytesIO()
        draw(figure.subplots())
        figure.savefig(file, **options)
        return read_chart(decode(file.getvalue()))

    return read


@pytest.fixture(scope="session")
def run():
    """Run a measuring program on a chart, with these keywords."""
    library = Library(charts.modules({"library": "measuring"}, {}), charts.answer_types({}))

    def value(program, chart, *keywords):
        subject = Subject(chart, tuple(find_label(chart, keyword) for keyword in keywords))
        return library.run(library.parse(program), subject)

    return value
