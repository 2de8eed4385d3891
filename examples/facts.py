"""Questions about any facts.json that has names, kinds, relations and measures of things."""

import json
from dataclasses import dataclass
from typing import NewType

import progsmith

Measure = NewType("Measure", str)


class Facts:
    def __init__(self, path):
        vars(self).update(json.loads(path.read_bytes()))
        by_size = sorted(self.kinds, key=lambda kind: len(self.kinds[kind]))
        self.kind_of = {thing: kind for kind in by_size for thing in self.kinds[kind]}
        self.called, self.links = {}, {}
        for thing, name in self.names.items():
            self.called.setdefault((self.kind_of.get(thing, ""), name), set()).add(thing)
        for relation, pairs in self.relations.items():
            for one, other in pairs:
                self.links.setdefault(("to", relation), {}).setdefault(other, set()).add(one)
                self.links.setdefault(("from", relation), {}).setdefault(one, set()).add(other)


@dataclass(frozen=True)
class Things:
    members: frozenset
    link: tuple = ()  # How they were reached,
    sources: frozenset = frozenset()  # and from what.

    def __len__(self):
        return len(self.members)

    def only(self, kept):
        return Things(self.members.intersection(kept), self.link, self.sources)


class FactsLanguage(progsmith.Language):
    def traits(self, value, kind, input):
        kinds = set(map(input.kind_of.get, value.members)) if kind == "Things" else ()
        return [str(*kinds)] if len(kinds) == 1 else []

    def describe(self, value, kind, input):
        return super().describe(names(input, value) if kind == "Things" else value, kind, input)


def mentions(facts, question):
    for kind, name in facts.called:
        for words in question.places(name):
            yield progsmith.Mention((kind, name), words, features={kind: 1})


def best(scores, pick):
    top = pick(scores.values(), default=None)
    return Things(frozenset(thing for thing, score in scores.items() if score == top))


language = FactsLanguage("facts", input=Facts, answers=[frozenset, float, int])
language.reader(".json")(Facts)


@language.module(bind=mentions)
def named(facts: Facts, *, kind_and_name) -> Things:
    return Things(frozenset(facts.called.get(kind_and_name, ())))


@language.module
def everything(facts: Facts) -> Things:
    return Things(frozenset(facts.names))


@language.module(each=lambda facts: facts.kinds)
def only(facts: Facts, things: Things, *, kind) -> Things:
    return things.only(facts.kinds[kind])


@language.module(each=lambda facts: facts.links)
def linked(facts: Facts, things: Things, *, link) -> Things:
    found = filter(None, map(facts.links[link].get, things.members))
    return Things(frozenset().union(*found), link, things.members)


@language.module(each=lambda facts: facts.measures)
def measure(*, name) -> Measure:
    return name


@language.module(each=["largest", "smallest"])
def the(facts: Facts, by: Measure, things: Things, *, end) -> Things:
    sizes = facts.measures[by]
    return best(
        {t: sizes[t] for t in things.members & sizes.keys()}, max if end == "largest" else min
    )


@language.module(each=["most", "fewest"])
def having(facts: Facts, things: Things, *, end) -> Things | None:
    if len(things.sources) > 1:
        reached = facts.links[things.link]
        counts = {t: len(things.members.intersection(reached.get(t, ()))) for t in things.sources}
        return best(counts, max if end == "most" else min)


@language.module
def above(facts: Facts, by: Measure, things: Things) -> Things | None:
    sizes = facts.measures[by]
    if len(things) == 1 and things.members <= sizes.keys():
        limit = sizes[min(things.members)]
        return Things(frozenset(t for t, size in sizes.items() if size > limit))


@language.module(name="and")
def both(one: Things, other: Things) -> Things:
    return one.only(other.members)


@language.module(name="not")
def others(facts: Facts, things: Things) -> Things:
    return Things(frozenset(facts.names) - things.members)


@language.module
def names(facts: Facts, things: Things) -> frozenset:
    return frozenset(map(facts.names.get, things.members))


@language.module
def values(facts: Facts, of: Measure, things: Things) -> frozenset | None:
    return frozenset(map(facts.measures[of].get, things.members)) - {None} or None


@language.module
def total(facts: Facts, of: Measure, things: Things) -> float | None:
    return (
        sum(facts.measures[of].get(t, 0) for t in sorted(things.members))
        if len(things) > 1
        else None
    )


@language.module(synonyms=["how many"])
def count(things: Things) -> int:
    return len(things)
