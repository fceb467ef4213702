"""The built-in graph generators. Each loads its libraries only when it runs."""

from generators.graphs.base import Generated, GraphGenerator, GraphOptions, GraphProblem, SampleOptions
from generators.graphs.options import (
    BlockOptions,
    CellOptions,
    FastOptions,
    FlowGenOptions,
    NetGanOptions,
    Node2VecOptions,
    SlowOptions,
    TransformerOptions,
    VgaeOptions,
)


def _one_model(problem: GraphProblem, options: TransformerOptions, name: str, layers: int) -> Generated:
    from generators.graphs.learning import trained_model
    from generators.graphs.sampling import generate_from_walks, in_turn

    model = trained_model(problem, options, name, layers)
    return generate_from_walks(problem, options, in_turn([(model, options.length)]))


class FlowGen(GraphGenerator[FlowGenOptions]):
    """FAST starts each walk and SLOW finishes it (Madaan and Yang 2022). Graphs are drawn from the walks' steps."""

    title = "FlowGen"
    options_type = FlowGenOptions
    libraries = ("torch",)
    most_nodes = 200_000

    def generate(self, problem: GraphProblem) -> Generated:
        from generators.graphs.flowgen import flowgen

        return flowgen(problem, self.options)


class Fast(GraphGenerator[FastOptions]):
    """FlowGen's shallow transformer alone."""

    title = "FAST"
    options_type = FastOptions
    libraries = ("torch",)
    most_nodes = 200_000

    def generate(self, problem: GraphProblem) -> Generated:
        return _one_model(problem, self.options, self.title, self.options.fast_layers)


class Slow(GraphGenerator[SlowOptions]):
    """FlowGen's deep transformer alone."""

    title = "SLOW"
    options_type = SlowOptions
    libraries = ("torch",)
    most_nodes = 200_000

    def generate(self, problem: GraphProblem) -> Generated:
        return _one_model(problem, self.options, self.title, self.options.slow_layers)


class NetGan(GraphGenerator[NetGanOptions]):
    """An LSTM that learns walks against a critic (Bojchevski et al. 2018). It takes up to an hour on a processor."""

    title = "NetGAN"
    options_type = NetGanOptions
    libraries = ("torch",)
    most_nodes = 20_000

    def generate(self, problem: GraphProblem) -> Generated:
        from generators.graphs.netgan import netgan

        return netgan(problem, self.options)


class Cell(GraphGenerator[CellOptions]):
    """A low-rank fit of the transition logits, with no walks (Rendsburg et al. 2020)."""

    title = "CELL"
    options_type = CellOptions
    libraries = ("torch",)
    most_nodes = 15_000

    def generate(self, problem: GraphProblem) -> Generated:
        from generators.graphs.cell import cell

        return cell(problem, self.options)


class Configuration(GraphGenerator[SampleOptions]):
    """The degrees, matched at random, less loops and repeats. A pair's score is the product of its degrees."""

    title = "Configuration model"
    options_type = SampleOptions
    libraries = ("networkx",)

    def generate(self, problem: GraphProblem) -> Generated:
        from generators.graphs.classical import configuration_model

        return configuration_model(problem, self.options.graphs)


class BlockModel(GraphGenerator[BlockOptions]):
    """A degree-corrected block model (Karrer and Newman 2011) on Louvain's communities."""

    title = "Block model"
    options_type = BlockOptions
    libraries = ("networkx",)

    def generate(self, problem: GraphProblem) -> Generated:
        from generators.graphs.classical import block_model

        return block_model(problem, self.options)


class AdamicAdar(GraphGenerator[GraphOptions]):
    """Scores a pair by its common neighbours, each counting 1 / log(degree). It makes no graphs."""

    title = "Adamic-Adar"
    libraries = ("networkx",)

    def generate(self, problem: GraphProblem) -> Generated:
        from generators.graphs.classical import adamic_adar

        return adamic_adar(problem)


class Node2Vec(GraphGenerator[Node2VecOptions]):
    """Skip-gram vectors from walks (Grover and Leskovec 2016), compared by product or cosine. It makes no graphs."""

    title = "node2vec"
    options_type = Node2VecOptions
    libraries = ("gensim",)
    most_nodes = 100_000

    def generate(self, problem: GraphProblem) -> Generated:
        from generators.graphs.embeddings import node2vec

        return node2vec(problem, self.options)


class Vgae(GraphGenerator[VgaeOptions]):
    """A variational graph auto-encoder (Kipf and Welling 2016), with no node features. It makes no graphs."""

    title = "VGAE"
    options_type = VgaeOptions
    libraries = ("torch", "torch-geometric")

    def generate(self, problem: GraphProblem) -> Generated:
        from generators.graphs.embeddings import vgae

        return vgae(problem, self.options)
