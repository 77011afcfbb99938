"""Runs methods on a hypergraph in memory, as the verbs do on a home."""

from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.visibility import public
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Task
from ranking.data.state import State
from ranking.engine import Ranker
from ranking.lists.scores import SolverParameters
from ranking.lists.selection import Selection
from ranking.methods import method_named
from ranking.training.provider import ModelProvider, TrainingOptions, loading_from
from ranking.training.train import train


def hypergraph_of(tables, empty=None):
    return Hypergraph.of(public(merge(empty or Snapshot(), tables)))


class Trained(ModelProvider):
    """Trains at first need. With `like`, it has that one's learned models, and learns no more."""

    def __init__(self, graph, like=None, options=None):
        super().__init__(State.of(graph), loading_from(self._fetch))
        self.graph, self.artifacts, self.like = graph, {}, like
        self.options = options or TrainingOptions()

    def _fetch(self, spec, state):
        if self.like and not hasattr(spec, "prepare"):
            return self.like.artifacts[spec.name]
        self.artifacts[spec.name] = train(spec, state, self.options)
        return self.artifacts[spec.name]

    def apply(self, delta):
        self.state = self.state.applied(delta)
        return self

    def model(self, spec):
        return self.run(lambda state: state.models[spec])

    def rank(self, queries, task=Task.IMAGES, method="blend", selection=None, **parameters):
        chosen = method_named(method, task)
        ranker = Ranker(task, chosen, selection or Selection(), SolverParameters(**parameters))

        def job(state):
            lists = ranker.rank(state, queries)
            for ranked in lists[:3]:  # so that the state has what explanations need
                if len(ranked.numbers):
                    ranked.scores.explain(ranked.numbers[[0, -1]])
            return lists

        return self.run(job)

    def top(self, *given, **named):
        return [(ranked.numbers, ranked.values) for ranked in self.rank(*given, **named)]

    def ids(self, kind, numbers):
        return self.state.vertices(kind).ids(numbers.tolist())

    def allowed(self, task, query, selection=None):
        return Ranker(task, selection=selection or Selection()).request(self.state, query).allowed
