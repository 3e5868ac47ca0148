//! The C around the passes of a [`split`](super::split) graph: its scalars, loops and results.

use super::lines::Lines;
use super::scalar;
use super::split::{Pass, PassLoop, Step};
use freia_graph::words::counted;
use freia_graph::{Core, Graph, Id, Type};

/// The body of a routine, and how it runs in words.
pub(super) struct Control<'a> {
    graph: &'a Graph,
    pub body: Lines,
    pub schedule: Vec<String>,
    /// Each loop does all that it can do exactly once, whatever its condition.
    pub runs_loops_once: bool,
}

/// The C variable of a scalar node.
pub(super) fn variable(id: Id) -> String {
    format!("s{}", id.index())
}

/// What a pass computes, for its line of the schedule.
pub(super) fn work(graph: &Core, pass: &Pass) -> String {
    match pass
        .nodes
        .iter()
        .filter(|&&id| !graph.is_intermediate(id))
        .count()
    {
        0 => "a copy".to_owned(),
        count => counted(count, "operation"),
    }
}

impl<'a> Control<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Control {
            graph,
            body: Lines::default(),
            schedule: vec![],
            runs_loops_once: false,
        }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.body.line(line);
    }

    pub fn note(&mut self, text: impl AsRef<str>) {
        let indent = "  ".repeat(self.body.depth);
        self.schedule.push(indent + text.as_ref());
    }

    pub fn or_fail(&mut self, call: impl AsRef<str>) {
        self.line(format!("if (!{})", call.as_ref()));
        self.line("    return false;");
    }

    pub fn operand(&self, id: Id) -> String {
        scalar::operand(self.graph, id, &variable)
    }

    /// Ranges may make any scalar needless.
    fn declare_like(&mut self, like: Id, name: &str, value: &str) {
        let ty = scalar::c_type(self.graph.int(like));
        self.line(format!("FREIA_SPARE {ty} {name} = {value};"));
    }

    pub fn declare(&mut self, id: Id, value: &str) {
        self.declare_like(id, &variable(id), value);
    }

    /// A table that comes from the program has no entries in the graph.
    pub fn is_constant_table(&self, id: Id) -> bool {
        let entries = &self.graph[id].args;
        !entries.is_empty() && (entries.iter()).all(|&it| self.graph.as_constant(it).is_some())
    }

    /// Declares a scalar, or a table of them.
    pub fn scalar(&mut self, id: Id) {
        let Type::Table(depth) = self.graph[id].ty else {
            return self.declare(id, &scalar::definition(self.graph, id, &variable));
        };
        let (ty, entries) = (scalar::entry_type(depth), &self.graph[id].args);
        let is_constant = self.is_constant_table(id);
        let storage = if is_constant { "static " } else { "" };
        self.line(format!(
            "{storage}FREIA_SPARE const {ty} {}[] = {{",
            variable(id)
        ));
        let entries = Vec::from_iter(
            entries
                .iter()
                .map(|&it| format!("({ty}){}", self.operand(it))),
        );
        self.body
            .lines(entries.chunks(8).map(|some| some.join(", ") + ","));
        self.line("};");
    }

    pub fn results(&mut self) {
        for (at, &result) in self.graph.results.iter().enumerate() {
            self.line(format!("result[{at}] = (int64_t){};", self.operand(result)));
        }
    }

    /// Opens the block of a loop's body.
    pub fn enter(&mut self, repeat: &PassLoop) {
        for (slot, first, _) in scalar::slots(self.graph, repeat.node) {
            self.declare_like(first, &slot, &self.operand(first));
        }
        let goes_on = scalar::condition(self.graph, repeat.node);
        if self.runs_loops_once {
            self.line("{");
        } else if repeat.convergence.is_some() {
            self.note("loop, which jumps to its reconstruction after one iteration:");
            self.line(format!(
                "for (bool first = true; {goes_on}; first = false) {{"
            ));
        } else {
            if !repeat.body.iter().all(|it| matches!(it, Step::Scalar(_))) {
                self.note("loop:");
            }
            self.line(format!("while ({goes_on}) {{"));
        }
    }

    /// Gives a loop's scalar slots their next values.
    pub fn advance(&mut self, repeat: &PassLoop) {
        for (slot, _, next) in scalar::slots(self.graph, repeat.node) {
            self.line(format!("{slot} = {};", self.operand(next)));
        }
    }

    /// The test, in a loop that converges, that a second iteration is about to start.
    pub fn is_time_to_jump(&self, repeat: &PassLoop) -> String {
        match self.runs_loops_once {
            true => "true".to_owned(),
            false => format!("first && {}", scalar::condition(self.graph, repeat.node)),
        }
    }
}
