"""The settings of a question run, from its strategy, preset and language; and so its engine."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError
from progsmith.common.settings import configure, flatten
from progsmith.languages.language import Language
from progsmith.languages.library import Library
from progsmith.models.embeddings import locate_embedder
from progsmith.models.encoder import Encoder
from progsmith.search.questions.settings import QuestionSettings

if TYPE_CHECKING:
    from progsmith.search.questions.engines.engine import Engine

_MANY_QUESTIONS = 2000  # A run on fewer should be quick.
A_LESSON = 300
"""So few questions, taught to an earlier run, are all learned from, in a few rounds."""
_NO_GRAPH = {"lexicon.enabled": False, "neighbour.enabled": False, "graph.steps": 0}
STRATEGIES: dict[str, dict[str, Any]] = {
    "graph": {},
    "reinforce": _NO_GRAPH | {"predictor.dropout": 0},
    "enumeration": _NO_GRAPH | {"enumeration.size": 7, "enumeration.part": 6},
}
"""What each strategy changes in the default settings."""

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "additions": False,
        "pools.batch": 128,
        "pools.review": 0,
        "graph.steps": 1000,
        "graph.frontier": 1000,
        "fits.keep": 1,
        "lexicon.enabled": False,
        "lexicon.ban_idle": False,
        "fits.surprise": 0,
        "predictor.beam": 1,
    }
}

# A template has hundreds of examples, so accuracy can be trusted and the prior matters little.
_FOR_TEMPLATES = {
    "pools.batch": 12,
    "pools.review": 0,
    "pools.max_tries": 2,
    "graph.steps": 100,
    "graph.max_size": 9,
    "fits.keep": 1,
    "fits.surprise": 0,
    "lexicon.enabled": False,
    "lexicon.ban_idle": False,
    "enumeration.size": 9,
}

# The builder learns from each try, so it comes back to every question, whether Solved or not.
_FOR_THE_BUILDER = {
    "builder.enabled": True,
    "pools.review": 0.01,
    "pools.max_tries": 2,
    "graph.steps": 8,
    "graph.max_size": 40,
    "fits.keep": 3,
    "fits.surprise": 0,
}


def new_settings(
    language: Language,
    strategy: str,
    changes: Mapping[str, Any],
    library: Library | None = None,
    questions: int = 0,
    inherits: bool = False,
) -> QuestionSettings:
    """The defaults also depend on the `library` and the `questions`, once the data is read."""
    if language._has_templates and strategy != "graph":
        raise InputError(f"Strategy '{strategy}' cannot learn {language.name}. Use 'graph'.")
    shared = _FOR_TEMPLATES if language._has_templates else {}
    binds = bool(library and library.bound)

    def laid_over(base: Mapping[str, Any]) -> QuestionSettings:
        presets = {
            name: {**base, **PRESETS.get(name, {}), **shared}
            | flatten(language._presets.get(name, {}))
            for name in [*PRESETS, *language._presets]
        }
        defaults = QuestionSettings(language=language._options)
        return configure(defaults, {**STRATEGIES[strategy], **changes}, presets)

    settings = laid_over({"builder.enabled": binds})
    if settings.builder.enabled:
        if strategy != "graph" or language._has_templates or (library and library.has_networks):
            raise InputError(
                "The builder works only with the strategy 'graph', and with neither templates "
                f"nor torch modules. {_needs_builder(library) if binds else ''}".strip()
            )
        settings = laid_over(_FOR_THE_BUILDER | _scaled_to(questions, inherits))
    elif binds:
        raise InputError(f"builder.enabled cannot be false. {_needs_builder(library)}")
    models = {
        "neighbour.model": settings.neighbour.model,
        "builder.encoder": settings.builder.encoder,
        "predictor.encoder": settings.predictor.encoder,
    }
    folders = {key: Path(m).resolve() for key, m in models.items() if m and Path(m).is_dir()}
    return configure(settings, folders)


def stored_settings(language: Language, spec: Mapping[str, Any]) -> QuestionSettings:
    defaults = QuestionSettings(language=language._options)
    return configure(defaults, spec["settings"])


def engine_class(language: Language, strategy: str, settings: QuestionSettings) -> type["Engine"]:
    """The engines load Numba, and some torch, which reading settings can do without."""
    if settings.builder.enabled:
        from progsmith.search.questions.engines.builder.engine import Builder

        return Builder
    from progsmith.search.questions.engines.lexicon.baselines import Enumeration, Reinforce
    from progsmith.search.questions.engines.lexicon.engine import LexiconEngine, TemplateEngine

    if strategy == "graph":
        return TemplateEngine if language._has_templates else LexiconEngine
    return Reinforce if strategy == "reinforce" else Enumeration


def require_models(settings: QuestionSettings) -> None:
    """A model that the engine will need fails now, rather than in the middle of a round."""
    if settings.builder.enabled:
        encoder = Encoder(settings.builder.encoder, "builder.encoder")
    else:
        encoder = Encoder(settings.predictor.encoder)
        if settings.neighbour.enabled:
            locate_embedder(settings.neighbour.model)
    if encoder.name:
        encoder.vector_size()


def _scaled_to(questions: int, inherits: bool) -> dict[str, float]:
    """The builder trains on a round's programs, which go stale if that is much of the data."""
    if inherits and questions <= A_LESSON:
        sizes = dict.fromkeys(["pools.batch", "pools.growth"], questions)
        gently = {"builder.pace": 0.2}  # Or it forgets what it knew.
        return {**sizes, **gently, "validation.holdout": 0, "validation.patience": 2}
    batch = min(max(questions // 5, (questions - 1000) * 2 // 5, 64), 3072)
    return {
        "pools.batch": batch,
        "pools.growth": max(batch // 4, 48),
        "builder.passes": max(160 // max(questions, 32), 1),
        "builder.networks": 4 if questions > _MANY_QUESTIONS else 2,
    }


def _needs_builder(library: Library | None) -> str:
    name = library.names[library.bound[0]] if library else ""
    return f"Each question binds the module '{name}' to values of its own, which needs the builder."
