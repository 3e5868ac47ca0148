//! What the compiler did and what it left, for a person or a tool to read.

use freia_backends::Schedule;
use freia_graph::Span;
use freia_graph::simplify::{Rewrites, operation_count};
use freia_graph::{Depth, Graph, Type};
use freia_regions::analysis::Facts;
use freia_regions::emit::{Insertion, Interface};
use freia_regions::ir::{Callee, Program};
use freia_regions::region::{Detection, Helper, Reason, Refusal, Segment};

pub struct Findings {
    /// Where each source lies among the spans.
    pub files: Vec<Span>,
    /// In the order of the text.
    pub regions: Vec<CompiledRegion>,
    pub left_alone: Vec<LeftAlone>,
}

pub struct CompiledRegion {
    pub function: String,
    pub span: Span,
    /// It encloses the regions that follow it in the list, which run only if its guards fail.
    pub is_shortcut: bool,
    /// One for each control-flow path through it that has image work.
    pub versions: Vec<CompiledVersion>,
    /// Why it does not reach the image calls that follow.
    pub cut: Option<Refusal>,
    pub remarks: Vec<Refusal>,
    /// The code around its statements, in the order of the text.
    pub insertions: Vec<Insertion>,
}

pub struct CompiledVersion {
    pub interface: Interface,
    /// Atomic operations as written.
    pub operations: usize,
    pub variants: Vec<CompiledVariant>,
}

pub struct CompiledVariant {
    /// The depths that it is chosen for; none if the program fixes them.
    pub depths: Vec<Depth>,
    pub before: Graph,
    pub after: Graph,
    /// How many calls `after` stands for.
    pub operations: usize,
    pub rewrites: Rewrites,
    pub schedule: Schedule,
}

/// An image call that runs in the library, or a whole function that could not be read.
pub struct LeftAlone {
    pub function: String,
    pub span: Span,
    pub why: Refusal,
}

impl Findings {
    /// Lists the calls that are left alone. The caller adds the regions.
    pub fn new(facts: &Facts, detection: &Detection) -> Findings {
        let program = facts.program;
        let certain = detection.segments.iter().filter(|it| !it.is_shortcut);
        let fused = Vec::from_iter(certain.map(|segment| segment.span));
        let is_fused = |call: Span| {
            let after = fused.partition_point(|span| span.start <= call.start);
            fused[..after]
                .last()
                .is_some_and(|span| span.contains(call))
        };
        // Refused statements nest, and the innermost gives the most precise reason. The exceptions
        // are often only the consequence of an outer refusal: `Alone`, and a variable that the front end made.
        let is_consequence = |reason: &Reason| match reason {
            Reason::OutOfScope(name) => name.is_empty(),
            _ => *reason == Reason::Alone,
        };
        let reason = |function: Span, call: Span| {
            let after = detection
                .refused
                .partition_point(|(span, _)| span.start <= call.start);
            let refused = detection.refused[..after].iter().rev();
            let refused = refused.take_while(|(span, _)| span.start >= function.start);
            let around = refused.filter(|(span, _)| span.contains(call));
            let around = around.min_by_key(|(_, why)| is_consequence(&why.reason));
            around.map_or(
                Refusal {
                    reason: Reason::Unreached,
                    at: call,
                },
                |(_, why)| why.clone(),
            )
        };
        let mut left_alone = Vec::new();
        for function in program
            .function_ids()
            .filter(|id| !detection.absorbed.contains(id))
            .map(|id| &program[id])
        {
            let left = |span: Span, why: Refusal| LeftAlone {
                function: function.name.clone(),
                span,
                why,
            };
            match &function.body {
                Ok(body) => {
                    let calls = program
                        .walk(body.parts())
                        .filter(|part| part.callee().is_some_and(Callee::computes_on_images));
                    left_alone.extend(calls.filter(|call| !is_fused(call.span())).map(
                        |call| match (call.callee(), call.span()) {
                            (Some(Callee::Untested(package)), at) => {
                                left(at, Reason::UntestedRelease(package.clone()).at(at))
                            }
                            (_, at) => left(at, reason(function.span, at)),
                        },
                    ));
                }
                Err(unread) => left_alone.extend(
                    Refusal::of_unread(program, *unread)
                        .filter(|_| function.names_image_call)
                        .map(|why| left(function.span, why)),
                ),
            }
        }
        left_alone.sort_by_key(|left| left.span);
        Findings {
            files: program.files.clone(),
            regions: vec![],
            left_alone,
        }
    }
}

impl CompiledRegion {
    /// The caller adds the versions and the insertions.
    pub fn new(program: &Program, segment: &Segment) -> CompiledRegion {
        let function = program[segment.function].name.clone();
        CompiledRegion {
            function,
            span: segment.span,
            is_shortcut: segment.is_shortcut,
            versions: vec![],
            cut: segment.cut.clone(),
            remarks: segment.remarks.clone(),
            insertions: vec![],
        }
    }

    /// The count on its longest path.
    pub fn operations_before(&self) -> usize {
        self.versions
            .iter()
            .map(|version| version.operations)
            .max()
            .unwrap_or(0)
    }

    pub fn operations_after(&self) -> usize {
        self.versions
            .iter()
            .flat_map(|version| &version.variants)
            .map(|variant| variant.operations)
            .max()
            .unwrap_or(0)
    }
}

impl CompiledVersion {
    /// The caller adds the schedules, once the back end has run.
    pub fn new(
        interface: Interface,
        helper: &Helper,
        simplified: Vec<(Graph, Rewrites)>,
    ) -> CompiledVersion {
        let variants =
            helper
                .variants
                .iter()
                .zip(simplified)
                .map(|(variant, (after, rewrites))| CompiledVariant {
                    depths: variant.depths.iter().map(|&(_, depth)| depth).collect(),
                    before: variant.graph.clone(),
                    operations: match helper.counts_calls {
                        true => helper.operations,
                        false => operation_count(&after),
                    },
                    after,
                    rewrites,
                    schedule: Schedule::default(),
                });
        let variants: Vec<CompiledVariant> = variants.collect();
        // A loop's body counts once, until the simplifier finds out how often it runs.
        let has_loop = |graph: &Graph| graph.ids().any(|id| graph[id].ty == Type::Loop);
        let counted = variants
            .iter()
            .filter(|variant| has_loop(&variant.before))
            .map(|variant| variant.operations);
        CompiledVersion {
            interface,
            operations: counted.fold(helper.operations, usize::max),
            variants,
        }
    }
}
