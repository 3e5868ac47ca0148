//! A version's interface in the user's own names and language.

use std::cell::RefCell;
use std::collections::HashMap;

use super::phrase::Phrase;
use crate::ir::{Language, Member, Program};
use crate::library::imageproc::PIXELS;
use crate::library::{Format, ImageStruct, ShapePart};
use crate::region::place::{LiveIn, Place, Projection, Root, Symbolic};
use crate::region::{GlueCall, SegmentVersion, Table, TableSource};
use freia_graph::{Arith, Graph, Id, Int, Op};

/// A longer part of an expression is shown as an ellipsis.
const LONGEST_OPERAND: usize = 100;

/// What the variables that the Rust front end adds start with.
const TEMPORARY: &str = "__freia";

/// Stands for a value that the program has no name for.
const UNNAMED: &str = "the result";

#[derive(Default)]
pub struct Interface {
    pub language: Language,
    /// The helper's image parameters, by number.
    pub images: Vec<String>,
    /// The helper's scalar parameters, by number.
    pub scalars: Vec<String>,
    /// The variables and objects that get new values.
    pub outputs: Vec<String>,
    pub guards: Vec<String>,
    pub values: RunTimeValues,
}

/// How the guards and the helper's scalars follow from the program's variables.
#[derive(Default)]
pub struct RunTimeValues {
    pub graph: Graph,
    /// For each parameter of the graph, if it is a number that the program names.
    pub variables: Vec<Option<RunTimeValue>>,
    pub guards: Vec<Id>,
    pub arguments: Vec<Id>,
}

pub struct RunTimeValue {
    pub name: String,
    pub kind: ValueKind,
}

#[derive(Clone, Copy)]
pub enum ValueKind {
    Integer,
    Real,
    /// An image's.
    Width,
    Height,
}

pub fn describe(program: &Program, version: &SegmentVersion) -> Interface {
    let Some(work) = &version.work else {
        return Interface::default();
    };
    let describer = Describer::new(program, version);
    let assignments = || work.stores.iter().chain(&work.declared);
    let image_name = |image: &Place| {
        let mut holders = assignments()
            .filter(|store| matches!(&store.value, Symbolic::Address(held, _) if held == image));
        match image.root {
            Root::Created(_) => describer.place(holders.next().map_or(image, |it| &it.place)),
            _ => describer.address(image),
        }
    };
    let mut images = Vec::from_iter(work.images.iter().map(image_name));
    let table_name = |table: &Table| match &table.source {
        TableSource::Array { first, .. } => describer.address(first),
        TableSource::Glue(question) => describer.question(question),
        TableSource::Scalar { .. } => "table".to_owned(),
    };
    images.extend(work.tables.iter().map(table_name));
    let mut guards = Vec::from_iter(
        version
            .guards
            .iter()
            .map(|&guard| describer.guard(guard, &work.library.image)),
    );
    guards.dedup();
    for &(one, other) in &work.helper.apart {
        guards.push(format!(
            "{} and {} do not overlap",
            images[one], images[other]
        ));
    }
    let objects = work.watched.iter().map(|it| describer.place(&it.first));
    let arrays = work
        .tables
        .iter()
        .filter(|it| matches!(it.source, TableSource::Array { .. }));
    for name in objects.chain(arrays.map(table_name)) {
        guards.push(format!("{name} is no part of an image"));
    }
    let outputs = assignments().map(|store| describer.place(&store.place));
    Interface {
        language: describer.language,
        scalars: Vec::from_iter(work.arguments.iter().map(|&id| describer.scalar(id).text)),
        outputs: outputs.filter(|name| !name.is_empty()).collect(),
        values: RunTimeValues {
            graph: version.scalars.clone(),
            variables: Vec::from_iter(version.live_ins.iter().map(|it| describer.variable(it))),
            guards: version.guards.clone(),
            arguments: work.arguments.clone(),
        },
        images,
        guards,
    }
}

/// The number that a helper moves into a range, which a guard has shown it to lie in.
fn before_clamping(graph: &Graph, id: Id) -> Option<Id> {
    let unbounded = |id: Id, side: usize| {
        let (Op::Select, &[test, bound, value]) = (graph[id].op, &graph[id].args[..]) else {
            return None;
        };
        let mut compared = [value; 2];
        compared[side] = bound;
        let is_bound = graph[test].op == Op::Arith(Arith::Lt) && graph[test].args == compared;
        graph.as_constant(bound).filter(|_| is_bound).map(|_| value)
    };
    unbounded(unbounded(id, 0)?, 1)
}

struct Describer<'a> {
    program: &'a Program,
    version: &'a SegmentVersion,
    language: Language,
    scalars: RefCell<HashMap<Id, Phrase>>,
}

impl<'a> Describer<'a> {
    fn new(program: &'a Program, version: &'a SegmentVersion) -> Self {
        Self {
            program,
            version,
            language: program.language,
            scalars: RefCell::default(),
        }
    }

    fn scalar(&self, id: Id) -> Phrase {
        let known = |id: Id| self.scalars.borrow().get(&id).cloned();
        if known(id).is_none() {
            for next in self.version.scalars.needed_by([id]) {
                let phrase = known(next).unwrap_or_else(|| self.node(next));
                self.scalars.borrow_mut().insert(next, phrase);
            }
        }
        known(id).unwrap_or_default()
    }

    fn node(&self, id: Id) -> Phrase {
        let graph = &self.version.scalars;
        let operand = |id: Id| match self.scalar(id) {
            phrase if phrase.text.is_empty() || phrase.text.len() > LONGEST_OPERAND => {
                Phrase::simple("…")
            }
            phrase => phrase,
        };
        let loses_values = |from: Id| {
            let (from, to) = (graph.int(from), graph.int(id));
            to != Int::BOOL && (from.lowest() < to.lowest() || from.highest() > to.highest())
        };
        if let Some(value) = before_clamping(graph, id) {
            return self.scalar(value);
        }
        match (graph[id].op, graph[id].args.as_slice()) {
            (Op::Param(number), _) => self.live_in(number),
            (Op::Convert, &[value]) if loses_values(value) => {
                operand(value).cast(graph.int(id), self.language)
            }
            _ => Phrase::of_node(graph, id, self.language, &operand),
        }
    }

    /// Rust says in types and in words what C says with an image's fields.
    fn guard(&self, id: Id, image_struct: &ImageStruct) -> String {
        let graph = &self.version.scalars;
        let header = |id: Id| match graph[id].op {
            Op::Param(number) => match &self.version.live_ins[number] {
                LiveIn::Int(place, _) => match place.path.last() {
                    Some(&Projection::Member(Member::Header(header))) => {
                        Some((self.place(&place.parent()), header))
                    }
                    _ => None,
                },
                _ => None,
            },
            _ => None,
        };
        if let (Language::Rust, Op::Arith(Arith::Eq)) = (self.language, graph[id].op) {
            let (left, right) = (graph[id].args[0], graph[id].args[1]);
            let field = |part: ShapePart| image_struct.shape[part as usize];
            let widths = [image_struct.row_length, field(ShapePart::Width)];
            let depth = graph
                .as_constant(right)
                .and_then(|it| image_struct.depth(it));
            match (header(left), header(right), depth) {
                (Some((image, read)), _, Some(depth)) if read == field(ShapePart::Depth) => {
                    let code = graph
                        .as_constant(right)
                        .filter(|_| image_struct.is_interleaved());
                    return match code.map(|it| PIXELS[Format::of_code(it).channels - 1]) {
                        Some(pixel) => format!("{image} has {pixel}<{depth}> pixels"),
                        None => format!("{image} has {depth} pixels"),
                    };
                }
                (Some((image, one)), Some((same, other)), _)
                    if image == same && [[one, other], [other, one]].contains(&widths) =>
                {
                    return format!("{image} has no gaps between its rows");
                }
                _ => {}
            }
        }
        if let (Op::Arith(Arith::Lt), &[zero, side]) = (graph[id].op, &graph[id].args[..])
            && image_struct.is_interleaved()
            && (graph.as_constant(zero), graph[side].op) == (Some(0), Op::Convert)
            && let Some((image, _)) = header(graph[side].args[0])
        {
            return format!("{image} is not empty");
        }
        match self.language {
            Language::Rust => self.bounds(id).unwrap_or_else(|| self.scalar(id).text),
            Language::C => self.scalar(id).text,
        }
    }

    /// A test that a number lies within constant bounds, with the number first.
    fn bounds(&self, id: Id) -> Option<String> {
        let graph = &self.version.scalars;
        // Each has to be false.
        let tests = match (graph.negated(id), graph[id].op) {
            (Some(any), _) if graph[any].op == Op::Arith(Arith::Or) => graph[any].args.clone(),
            (Some(only), _) => vec![only],
            (None, Op::Arith(Arith::And)) => {
                let sides = graph[id].args.iter().map(|&it| graph.negated(it));
                sides.collect::<Option<_>>()?
            }
            _ => return None,
        };
        let (mut numbers, mut low, mut high) = (Vec::new(), None, None);
        for test in tests {
            let (Op::Arith(Arith::Lt), &[left, right]) = (graph[test].op, &graph[test].args[..])
            else {
                return None;
            };
            let (bound, number, end) = match graph.as_constant(left) {
                Some(bound) => (bound, right, &mut high),
                None => (graph.as_constant(right)?, left, &mut low),
            };
            numbers.push(number);
            end.replace(bound).is_none().then_some(())?;
        }
        let number = self.scalar(numbers[0]).text;
        match (low, high) {
            _ if numbers.iter().any(|&it| it != numbers[0]) => None,
            (Some(low), Some(high)) => Some(format!("{number} is in {low}..={high}")),
            (_, high) => Some(format!("{number} <= {}", high?)),
        }
    }

    fn variable(&self, live_in: &LiveIn) -> Option<RunTimeValue> {
        let (place, kind) = match live_in {
            LiveIn::Real(place, _) => (place, ValueKind::Real),
            LiveIn::Int(place, _) => match place.path.last() {
                Some(Projection::Member(Member::Header(field))) => match field.initial? {
                    ShapePart::Width => (place, ValueKind::Width),
                    ShapePart::Height => (place, ValueKind::Height),
                    ShapePart::Depth => return None,
                },
                _ => (place, ValueKind::Integer),
            },
            _ => return None,
        };
        let name = self.place(place);
        Some(RunTimeValue { name, kind })
    }

    fn live_in(&self, number: usize) -> Phrase {
        let both = |one, other| format!("{} and {}", self.address(one), self.address(other));
        match &self.version.live_ins[number] {
            LiveIn::Int(place, _) | LiveIn::Real(place, _) | LiveIn::Pointer(place, _) => {
                Phrase::simple(self.place(place))
            }
            LiveIn::NonNull(pointer) => {
                Phrase::compound(format!("{} != 0", self.live_in(*pointer).text))
            }
            LiveIn::Glue(question) => Phrase::simple(self.question(question)),
            LiveIn::InBounds(place) => {
                Phrase::compound(format!("{} is in bounds", self.place(place)))
            }
            LiveIn::Same(one, other) => {
                Phrase::compound(format!("{} == {}", self.address(one), self.address(other)))
            }
            LiveIn::Apart(one, other) => {
                Phrase::compound(format!("{} do not overlap", both(one, other)))
            }
        }
    }

    /// As a call of the glue's function.
    fn question(&self, question: &GlueCall) -> String {
        let name = question
            .code
            .split(['(', ':', '!'])
            .nth(2)
            .unwrap_or_default();
        let scalars =
            question
                .scalars
                .iter()
                .map(|&it| match self.version.scalars.as_constant(it) {
                    Some(bits) if question.code.contains("$real") => {
                        format!("{:?}", f32::from_bits(bits as u32))
                    }
                    _ => self.scalar(it).text,
                });
        let operands = question
            .place
            .iter()
            .map(|it| self.place(it))
            .chain(scalars);
        format!("{name}({})", Vec::from_iter(operands).join(", "))
    }

    fn is_first(&self, step: &Projection) -> bool {
        matches!(*step, Projection::Index(index) if self.version.scalars.as_constant(index) == Some(0))
    }

    fn place(&self, place: &Place) -> String {
        let mut steps = place.path.as_slice();
        let mut text = match place.root {
            Root::Variable(var) if !self.program[var].name.starts_with(TEMPORARY) => {
                self.program[var].name.clone()
            }
            Root::Pointee { pointer, .. } => self.live_in(pointer).text,
            _ => UNNAMED.to_owned(),
        };
        // Rust dereferences implicitly.
        if let (Language::Rust, Root::Pointee { .. }, [first, rest @ ..]) =
            (self.language, &place.root, steps)
            && self.is_first(first)
        {
            steps = rest;
        }
        for step in steps {
            let field = match *step {
                Projection::Index(index) => {
                    text = format!("{text}[{}]", self.scalar(index).text);
                    continue;
                }
                Projection::Member(Member::Field(record, number)) => {
                    &self.program[record].fields[number].name
                }
                Projection::Member(Member::Header(field)) => match self.language {
                    Language::C => field.c_name,
                    Language::Rust => field.rust_name,
                },
                Projection::Window(_) => "view(…)",
                Projection::Pixels => "",
            };
            text = match text.strip_suffix("[0]") {
                _ if field.is_empty() => text,
                Some(pointer) if self.language == Language::C => format!("{pointer}->{field}"),
                _ => format!("{text}.{field}"),
            };
        }
        text
    }

    /// How an image, or another object, is handed to a call.
    fn address(&self, place: &Place) -> String {
        match (self.language, &place.root, place.path.as_slice()) {
            (Language::Rust, ..) => self.place(place),
            (_, Root::Pointee { pointer, .. }, [step]) if self.is_first(step) => {
                self.live_in(*pointer).text
            }
            _ => format!("&{}", self.place(place)),
        }
    }
}
