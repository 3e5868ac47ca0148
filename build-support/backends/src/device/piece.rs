//! What a back end is given, and what it gives back.

use std::collections::BTreeSet;

use crate::Sources;
use crate::estimate::PassCost;
use crate::mapping::{FRAME, PassTable};
use freia_graph::{Freia, Graph, Id, Measure, Op, element};

/// A DAG of image operations of one size, with no loop and no scalar that waits for a measure.
///
/// Every operation works on signed 16-bit pixels, whatever its node's depth. That is only the depth
/// of an image that holds it between passes. All of the graph is needed, and it has only:
///
/// | Nodes | With |
/// |---|---|
/// | `Input` | an image that stays readable through all the piece's passes |
/// | `Const`, `Param` | a scalar that fits 16 bits; see [`Piece::scalar`] |
/// | `Fill`, `Not`, `Log2`, `Point`, `Threshold`, `Replace`, `Convolve` | the operands that `Op` lists. A commutative `Point` has its scalar on the right |
/// | `Morph` | one step |
/// | `Cast` | a plain copy, which is stored and has no users |
/// | `Measure`, but not `Sad` | no users. These are the graph's `results` |
///
/// The graph's `stores` are the values to write out. Each is a different node, and none an `Input`.
pub struct Piece<'a> {
    pub graph: Graph,
    pub(super) sources: &'a Sources,
}

/// One run of the machine over whole images.
///
/// It becomes a C function in which `outputs` are `freia_data2d *out0, *out1…` and `inputs` are
/// `const freia_data2d *in0, *in1…`. An output may overlap an input. A pass has at least one image.
pub struct DevicePass {
    /// Each is an `Input` of the piece or an output of an earlier pass.
    pub inputs: Vec<Id>,
    /// Stores of the piece, and any values that later passes read. Those get temporaries.
    pub outputs: Vec<Id>,
    /// The operations and measures that it computes. Another pass may compute an operation again,
    /// but each measure is in exactly one.
    pub nodes: Vec<Id>,
    /// The function's statements, not indented. They OR what calls return into `status`, which is
    /// declared before them and returned after them.
    pub code: String,
    /// What the simulator counts for it.
    pub cost: PassCost,
    /// The cycles for any size, as a C expression of type `int64_t`. Only a machine with a baseline
    /// needs it.
    pub formula: Option<String>,
    /// What `explain` shows.
    pub layout: PassTable,
    pub resident: Option<Resident>,
}

/// Code that is compiled apart from a pass, and must be loaded onto the machine before the pass
/// runs.
#[derive(Clone)]
pub struct Resident {
    /// How the pass's code refers to it. Equal names mean equal contents.
    pub name: String,
    /// The compute cores that it takes.
    pub cores: usize,
    /// All its agents, also those that run outside the compute cores.
    pub parts: usize,
    /// In the machine's language: the definitions that it may share with others, and then its own
    /// text.
    pub definitions: Vec<String>,
    pub source: String,
    /// The equivalent C tables for the simulator.
    pub tables: String,
}

impl Piece<'_> {
    /// A scalar in C: a number, or an `int32_t` parameter of each pass whose `nodes` use it.
    pub fn scalar(&self, id: Id) -> String {
        match self.graph[id].op {
            Op::Const(value) => value.to_string(),
            Op::Param(number) => format!("s{number}"),
            _ => unreachable!("a piece has no other scalars"),
        }
    }

    /// The nine entries of a structuring element as C expressions, each 0 or 1.
    pub fn kernel(&self, element: Id) -> [String; 9] {
        std::array::from_fn(|bit| match self.graph.as_constant(element) {
            Some(bits) => (bits >> bit & 1).to_string(),
            None => format!("{} >> {bit} & 1", self.scalar(element)),
        })
    }

    /// The weights of a convolution of at most 3×3 as C expressions, padded to 3×3 with zeros.
    /// Those change neither the sum nor its divisor.
    pub fn square(&self, convolution: Id, width: usize, height: usize) -> [String; 9] {
        let mut square = ["0"; 9].map(str::to_owned);
        for (at, weight) in self.graph.scalars(convolution).enumerate() {
            let (x, y) = (at % width + 1 - width / 2, at / width + 1 - height / 2);
            square[3 * y + x] = self.scalar(weight);
        }
        square
    }

    /// The pointer through which a pass gives a measure. It is an `int32_t *`, but for `MinAt` and
    /// `MaxAt` a `uint64_t *` to `y << 32 | x`.
    pub fn result(&self, measure: Id) -> String {
        let number = self.graph.results.iter().position(|&it| it == measure);
        format!("m{}", number.expect("a measure is a result"))
    }

    /// An operation for users to read, such as `add 7` or `erode 000/111/000`.
    pub fn label(&self, id: Id) -> String {
        let node = &self.graph[id];
        let name = node.op.describe().name;
        let value = |at: usize| self.graph.as_constant(node.args[at]);
        let shown = |at| value(at).map_or("n".to_owned(), |value| value.to_string());
        let is_scalar = |at: usize| self.graph[node.args[at]].ty.scalar().is_some();
        match node.op {
            Op::Freia(Freia::Cast) => "copy".to_owned(),
            Op::Freia(Freia::Fill) => format!("{name} {}", shown(0)),
            Op::Freia(Freia::Point(_)) if is_scalar(0) => format!("{} {name}", shown(0)),
            Op::Freia(Freia::Point(_)) if is_scalar(1) => format!("{name} {}", shown(1)),
            Op::Freia(Freia::Threshold) => format!("{name} {} to {}", shown(1), shown(2)),
            Op::Freia(Freia::Replace) => format!("{name} {}", shown(2)),
            Op::Freia(Freia::Convolve { width, height }) => format!("{name} {width}x{height}"),
            Op::Freia(Freia::Measure(Measure::MinAt | Measure::MaxAt)) => name.replace('_', " "),
            Op::Freia(Freia::Morph(_)) => match value(1) {
                None => name.to_owned(),
                Some(element::CONNEX_4) => format!("{name} 4c"),
                Some(element::CONNEX_6) => format!("{name} 6c"),
                Some(element::CONNEX_8) => format!("{name} 8c"),
                Some(bits) => {
                    let rows = self.kernel(node.args[1]);
                    let rows = Vec::from_iter(rows.chunks(3).map(<[String]>::concat));
                    let grid = if bits & element::HEX == 0 { "" } else { " 6c" };
                    format!("{name} {}{grid}", rows.join("/"))
                }
            },
            _ => name.to_owned(),
        }
    }

    /// A C comment with an operation's label and the source line that it came from.
    pub fn comment(&self, id: Id) -> String {
        format!(
            "/* {} */",
            self.sources.locate(self.label(id), self.graph[id].origin)
        )
    }
}

impl DevicePass {
    /// Its cost on the size that plans are chosen for.
    pub fn cycles(&self) -> u64 {
        (self.cost)(FRAME, &[])
    }

    /// The run-time scalars that it takes.
    pub(super) fn parameters(&self, graph: &Graph) -> BTreeSet<Id> {
        let operands = self.nodes.iter().flat_map(|&id| graph[id].args.clone());
        operands
            .filter(|&id| matches!(graph[id].op, Op::Param(_)))
            .collect()
    }

    pub(super) fn measures(&self, graph: &Graph) -> BTreeSet<Id> {
        let nodes = self.nodes.iter().copied();
        nodes
            .filter(|&id| matches!(graph[id].op, Op::Freia(Freia::Measure(_))))
            .collect()
    }
}
