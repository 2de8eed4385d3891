"""A language of questions about any facts.json: its names, kinds, relations and measures."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

from progsmith import Language, Mention, Module


class Facts:
    def __init__(self, path):
        vars(self).update(json.loads(path.read_bytes()))
        kinds = {kind: set(ids) for kind, ids in self.kinds.items()}
        overlaps = {kind: sum(map(bool, map(ids.intersection, kinds.values()))) for kind, ids in kinds.items()}
        plainest_last = sorted(kinds, key=lambda kind: (-overlaps[kind], len(kinds[kind])))
        self.kind_of = {thing: kind for kind in plainest_last for thing in kinds[kind]}
        self.called, self.links = defaultdict(set), defaultdict(partial(defaultdict, set))
        for thing, name in self.names.items():
            self.called[self.kind_of.get(thing, ""), name].add(thing)
        for relation, pairs in self.relations.items():
            for one, other in pairs:
                self.links[f"to[{relation}]"][other].add(one)
                self.links[f"from[{relation}]"][one].add(other)


@dataclass(frozen=True)
class Things:
    ids: frozenset
    link: str = ""  # How they were reached, and from what, for "the one that has the most".
    sources: frozenset = frozenset()

    def __len__(self):
        return len(self.ids)


def mentions(facts, question):
    for kind, name in facts.called:
        yield from (Mention((kind, name), at, features={kind: 1}) for at in question.places(name))


def sizes(facts, measure, things):
    known = facts.measures[measure]
    return {thing: known[thing] for thing in things.ids & known.keys()}


def best(scores, pick):
    top = pick(scores.values(), default=None)
    return Things(frozenset(thing for thing, score in scores.items() if score == top))


def follow(link, facts, things):
    return Things(frozenset().union(*filter(None, map(facts.links[link].get, things.ids))), link, things.ids)


def having(pick, facts, things):
    reached = facts.links[things.link]
    return best({own: len(things.ids.intersection(reached.get(own, ()))) for own in things.sources}, pick)


def above(facts, measure, things):
    limit = max(sizes(facts, measure, things).values(), default=float("inf"))
    return Things(frozenset(own for own, size in facts.measures[measure].items() if size > limit))


class FactsLanguage(Language):
    def find_schema(self, inputs, settings):
        parts = "kinds", "links", "measures"
        return {part: sorted({n for f in inputs.values() for n in vars(f)[part]}) for part in parts}

    def modules(self, schema, settings):
        T, M = "things", "measure"
        yield Module("named", (), T, lambda f, choice: Things(frozenset(f.called.get(choice, ()))), bind=mentions)
        yield Module("everything", (), T, lambda f: Things(frozenset(f.names)))
        for k in schema["kinds"]:
            yield Module(f"only[{k}]", (T,), T, lambda f, t, k=k: replace(t, ids=t.ids.intersection(f.kinds[k])))
        yield from (Module(link, (T,), T, partial(follow, link)) for link in schema["links"])
        yield from (Module(f"by[{m}]", (), M, lambda f, m=m: m) for m in schema["measures"])
        yield Module("largest", (M, T), T, lambda *given: best(sizes(*given), max))
        yield Module("smallest", (M, T), T, lambda *given: best(sizes(*given), min))
        yield Module("most", (T,), T, partial(having, max))
        yield Module("fewest", (T,), T, partial(having, min))
        yield Module("above", (M, T), T, above)
        yield Module("and", (T, T), T, lambda f, one, other: replace(one, ids=one.ids & other.ids))
        yield Module("not", (T,), T, lambda f, t: Things(frozenset(f.names) - t.ids))
        yield Module("names", (T,), "frozenset", lambda f, t: frozenset(map(f.names.get, t.ids)))
        yield Module("values", (M, T), "frozenset", lambda *g: frozenset(sizes(*g).values()))
        yield Module("total", (M, T), "float", lambda *g: sum(sorted(sizes(*g).values())))
        yield Module("count", (T,), "int", lambda f, t: len(t), synonyms=("how many",))

    def traits(self, value, kind, facts):
        kinds = set(map(facts.kind_of.get, value.ids)) if kind == "things" else ()
        return [str(*kinds)] if len(kinds) == 1 else []


language = FactsLanguage("facts", input=Facts, answers=[frozenset, float, int])
language.reader(".json")(Facts)
