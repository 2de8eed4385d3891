"""A language of questions about any facts.json: its names, kinds, relations and measures."""

import json
from collections import defaultdict, namedtuple
from functools import partial

from progsmith import Language, Mention, Module, Undefined

T, M, ALL = "things", "measure", ""
BUILDER = {"beam": 32, "try_beam": 16, "margin": 10, "passes": 2}
TUNED = {"builder": BUILDER, "pools.batch": 48, "validation.holdout": 0}


class Things(namedtuple("Things", "ids kinds way")):
    """Their ids, the kinds that they could be of, and the link and things that led to them."""

    def __new__(cls, ids, kinds, way=()):
        if not kinds:  # With no ids the answer is "none", but with no kinds the step is absurd.
            raise Undefined("there can be no such thing")
        return super().__new__(cls, frozenset(ids), frozenset(kinds), way)

    def __and__(self, other):
        return Things(self.ids & other.ids, self.kinds & other.kinds, self.way)

    def best(self, scores, pick):
        top = pick(scores.values(), default=None)
        return Things((i for i in scores if scores[i] == top), self.kinds)


class Facts:
    def __init__(self, path):
        vars(self).update(json.loads(path.read_bytes()))
        kinds = {kind: set(ids) for kind, ids in self.kinds.items()}
        mix = {k: sum(bool(ids & other) for other in kinds.values()) for k, ids in kinds.items()}
        purest_last = sorted(kinds, key=lambda kind: (-mix[kind], len(kinds[kind])))
        kind = defaultdict(str, {thing: k for k in purest_last for thing in kinds[k]})
        groups = {ALL: self.names, **kinds, **{(M, m): ids for m, ids in self.measures.items()}}
        self.of = {g: Things(ids, {kind[i] for i in ids} or {ALL}) for g, ids in groups.items()}
        self.called, self.links = defaultdict(set), defaultdict(partial(defaultdict, set))
        for thing, name in self.names.items():
            self.called[kind[thing], name].add(thing)
        for relation, pair in ((r, p) for r, pairs in self.relations.items() for p in pairs):
            for link, (one, other) in (f"from[{relation}]", pair), (f"to[{relation}]", pair[::-1]):
                self.links[link][one].add(other)
                self.links[link][(kind[one],)].add(kind[other])

    def mentions(self, asked):
        return (Mention(c, p, features={c[0]: 1}) for c in self.called for p in asked.places(c[1]))

    def follow(self, t, link):
        ends = (filter(None, map(self.links[link].get, keys)) for keys in (t.ids, zip(t.kinds)))
        return Things(*(frozenset().union(*end) for end in ends), (link, Things(*t[:2])))

    def sizes(self, measure, t):
        return {thing: self.measures[measure][thing] for thing in (t & self.of[M, measure]).ids}

    def having(self, t, pick):
        link, start = t.way or Things((), ())
        return start.best({i: len(t.ids & self.links[link][i]) for i in start.ids}, pick)

    def above(self, measure, t):
        limit, known = max(self.sizes(measure, t).values(), default=1e308), self.measures[measure]
        return Things((i for i in known if known[i] > limit), self.of[M, measure].kinds)


class FactsLanguage(Language):
    def find_schema(self, inputs, settings):
        parts = "kinds", "links", "measures"
        return {part: sorted({n for f in inputs.values() for n in vars(f)[part]}) for part in parts}

    def modules(self, schema, settings):
        named = partial(Module, "named", (), T, bind=Facts.mentions)
        yield named(lambda f, choice: Things(f.called.get(choice, ()), choice[:1]))
        yield Module("everything", (), T, lambda f: f.of[ALL])
        for kind in schema["kinds"]:
            yield Module(f"only[{kind}]", (T,), T, lambda f, t, kind=kind: t & f.of[kind])
        yield from (Module(k, (T,), T, partial(Facts.follow, link=k)) for k in schema["links"])
        yield from (Module(f"by[{m}]", (), M, lambda f, m=m: m) for m in schema["measures"])
        for by_size, by_count, pick in ("largest", "most", max), ("smallest", "fewest", min):
            yield Module(by_size, (M, T), T, lambda f, m, t, p=pick: t.best(f.sizes(m, t), p))
            yield Module(by_count, (T,), T, partial(Facts.having, pick=pick))
        yield Module("above", (M, T), T, Facts.above, synonyms=("than",))
        yield Module("and", (T, T), T, lambda f, one, other: one & other)
        negation = partial(Module, "not", (T,), T, synonyms=("no",))
        yield negation(lambda f, t: Things(f.of[ALL].ids - t.ids, f.of[ALL].kinds))
        yield Module("names", (T,), "frozenset", lambda f, t: frozenset(map(f.names.get, t.ids)))
        yield Module("values", (M, T), "frozenset", lambda f, *g: frozenset(f.sizes(*g).values()))
        yield Module("total", (M, T), "float", lambda f, *g: sum(sorted(f.sizes(*g).values())))
        yield Module("count", (T,), "int", lambda f, t: len(t.ids), synonyms=("how many",))

    def traits(self, value, kind, facts):
        if kind != T:
            return []
        size = ("empty", "single", "pair", "several")[min(len(value.ids), 3)]
        return [size, *value.kinds] if len(value.kinds) == 1 else [size]


language = FactsLanguage("facts", input=Facts, answers=[frozenset, float, int], settings=TUNED)
language.reader(".json")(Facts)
