//! The file of helpers. A helper checks what only the images' rows can tell, picks the routine for
//! their depths, and leaves the rest to the target.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::links::test_of_calls_in;
use crate::library::{ImageLibrary, ShapePart};
use crate::region::{DepthOf, FusedWork};
use freia_backends::{ImagePassing, Linking, Routine, Schedule, Target};
use freia_graph::Span;
use freia_graph::{Depth, Graph};

/// How a helper is declared.
#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub parameters: String,
}

/// The function that a call site calls.
struct HelperFunction {
    signature: Signature,
    library: &'static ImageLibrary,
    images: usize,
    tables: usize,
    scalars: usize,
    /// C conditions, which must all hold.
    checks: Vec<String>,
    /// The condition under which each routine runs, and its name.
    routines: Vec<(String, String)>,
}

impl HelperFunction {
    fn definition(&self, passing: ImagePassing) -> String {
        let (library, c_type) = (self.library.name, self.library.image.c_type);
        let mut areas = list(self.images, |at| {
            format!("{library}_working_area(image{at})")
        });
        areas.extend(list(self.tables, |at| {
            format!("freia_table(table{at}, entries{at}, sizeof *table{at})")
        }));
        let scalars = match self.scalars {
            0 => "0".to_owned(),
            count => list(count, |at| format!("scalar{at}")).join(", "),
        };
        let mut body = vec!["if (!routines_call_ours()) return 0;".to_owned()];
        body.extend(list(self.images, |at| {
            format!("if (!{library}_is_readable(image{at})) return 0;")
        }));
        // The block keeps declarations ahead of statements, for a project that insists on that.
        body.push("{".to_owned());
        let mut block = vec![
            format!(
                "FREIA_SPARE const freia_rt_image area[] = {{{}}};",
                areas.join(", ")
            ),
            format!("const int64_t scalar[] = {{{scalars}}};"),
        ];
        let images = match passing {
            ImagePassing::Neutral => "area",
            ImagePassing::Native => {
                let images = list(self.images, |at| format!("({c_type} *)image{at}")).join(", ");
                block.push(format!("{c_type} *const image[] = {{{images}}};"));
                "image"
            }
        };
        block.extend((self.checks.iter()).map(|check| format!("if (!({check})) return 0;")));
        block.extend(self.routines.iter().map(|(test, routine)| {
            format!("if ({test}) return freia_counted({routine}({images}, scalar, result));")
        }));
        body.extend(block.iter().map(|line| format!("    {line}")));
        body.extend(["}", "return 0;"].map(str::to_owned));
        let (Signature { name, parameters }, body) = (&self.signature, body.join("\n    "));
        format!("FREIA_HELPER {name}({parameters})\n{{\n    {body}\n}}\n")
    }
}

#[derive(Default)]
pub struct HelperFile {
    linking: Linking,
    /// Images come from Rust's glue, with a stride and no table of rows.
    are_images_lent: bool,
    routines: Vec<Routine>,
    /// The number of the routine for each graph, by its text.
    numbers: HashMap<String, usize>,
    helpers: Vec<HelperFunction>,
    /// Some helper has prints waiting for it.
    prints: bool,
}

impl HelperFile {
    pub fn new(linking: Linking, are_images_lent: bool) -> Self {
        Self {
            linking,
            are_images_lent,
            ..Self::default()
        }
    }

    /// Adds the helper for some work, given the graph to run for each of its variants. Returns how
    /// to call it, and the number of each variant's routine.
    pub fn add(&mut self, work: &FusedWork, graphs: &[Graph]) -> (Signature, Vec<usize>) {
        let texts: Vec<String> = graphs.iter().map(Graph::to_string).collect();
        let numbers: Vec<usize> = graphs
            .iter()
            .zip(&texts)
            .map(|(graph, text)| self.routine(graph, text))
            .collect();
        let (parameters, checks, depths) = (parameters(work), checks(work), depth_tests(work));
        self.prints |= !work.streams().is_empty();

        // Named after what it does, so that the name is reproducible and unique in a program.
        let contents = [&parameters].into_iter().chain(&checks).chain(&depths);
        let lent = self.are_images_lent.then(|| "lent".to_owned());
        let signature = Signature {
            name: self
                .linking
                .helper_name(contents.chain(&texts).chain(&lent)),
            parameters,
        };
        if !(self.helpers.iter()).any(|known| known.signature.name == signature.name) {
            let names = numbers.iter().map(|&at| self.routines[at].name.clone());
            self.helpers.push(HelperFunction {
                signature: signature.clone(),
                library: work.library,
                images: work.images.len(),
                tables: work.tables.len(),
                scalars: work.arguments.len(),
                checks,
                routines: depths.into_iter().zip(names).collect(),
            });
        }
        (signature, numbers)
    }

    fn routine(&mut self, graph: &Graph, text: &str) -> usize {
        *self.numbers.entry(text.to_owned()).or_insert_with(|| {
            self.routines.push(Routine::new(
                format!("routine{}", self.routines.len()),
                graph.clone(),
            ));
            self.routines.len() - 1
        })
    }

    /// Tells the routines where their operations were written, given the file and line of an origin.
    pub fn locate(&mut self, find: impl Fn(Span) -> Option<(PathBuf, usize)>) {
        for Routine { graph, sources, .. } in &mut self.routines {
            for origin in graph.ids().filter_map(|id| graph[id].origin) {
                if let Some((file, line)) = find(origin) {
                    sources.insert(origin, &file, line);
                }
            }
        }
    }

    /// The file's text, and each routine's schedule.
    pub fn finish(self, target: &dyn Target) -> (String, Vec<Schedule>) {
        let emitted = target.emit(&self.routines);
        let libraries = BTreeSet::from_iter(self.helpers.iter().map(|it| it.library));
        let adapter = |library: &&ImageLibrary| match self.are_images_lent {
            true => library.image.lent_adapter,
            false => library.image.adapter,
        };
        let mut parts = vec![
            freia_templates::PROLOGUE.to_owned() + &self.linking.runtime_header(),
            freia_templates::OVERLAP.to_owned(),
            libraries.iter().map(adapter).collect(),
            freia_templates::GUARDS.to_owned(),
            test_of_calls_in(&emitted.code, "routines_call_ours", self.linking),
            emitted.code,
        ];
        parts.extend(self.prints.then(|| freia_templates::STREAMS.to_owned()));
        parts.extend(self.helpers.iter().map(|it| it.definition(target.images())));
        let mut mappings = emitted.mappings.into_iter();
        let schedules = emitted.schedules.into_iter().map(|lines| Schedule {
            lines,
            mapping: mappings.next(),
        });
        (parts.join("\n"), schedules.collect())
    }
}

fn list(count: usize, item: impl Fn(usize) -> String) -> Vec<String> {
    (0..count).map(item).collect()
}

fn parameters(work: &FusedWork) -> String {
    let images = list(work.images.len(), |at| {
        format!("const {} *image{at}", work.library.image.c_type)
    });
    let tables = list(work.tables.len(), |at| {
        let entry = match work.tables[at].depth.bytes() {
            4 => "int32_t",
            2 => "int16_t",
            _ => "uint8_t",
        };
        format!("const {entry} *table{at}, size_t entries{at}")
    });
    let scalars = list(work.arguments.len(), |at| format!("int64_t scalar{at}"));
    let watched = list(work.watched.len(), |at| {
        format!("const void *object{at}, size_t bytes{at}")
    });
    let streams = list(work.streams().len(), |at| format!("void *stream{at}"));
    [
        images,
        tables,
        scalars,
        watched,
        streams,
        vec!["int64_t *result".to_owned()],
    ]
    .concat()
    .join(", ")
}

fn checks(work: &FusedWork) -> Vec<String> {
    let (library, written) = (work.library.name, &work.helper.written);
    let outputs = (0..written.len()).filter(|&at| written[at]);
    let mut checks = Vec::from_iter(outputs.map(|at| format!("freia_rt_rows_apart(&area[{at}])")));
    checks.extend(work.helper.apart.iter().map(|(one, other)| {
        format!("freia_rt_overlap(&area[{one}], &area[{other}]) == FREIA_APART")
    }));
    let objects = (work.watched.iter().enumerate())
        .map(|(at, watched)| (format!("object{at}, bytes{at}"), watched.written));
    let tables = (0..work.tables.len())
        .map(|at| (format!("table{at}, entries{at} * sizeof *table{at}"), false));
    for (bytes, is_written) in objects.chain(tables) {
        let at_risk = (0..written.len())
            .filter(|&at| work.images[at].is_external() && (is_written || written[at]));
        checks
            .extend(at_risk.map(|at| format!("!{library}_holds(image{at}, &area[{at}], {bytes})")));
    }
    checks.extend(list(work.streams().len(), |at| {
        format!("freia_print_can_wait(stream{at})")
    }));
    checks
}

fn depth_tests(work: &FusedWork) -> Vec<String> {
    let image = &work.library.image;
    let field = image.shape[ShapePart::Depth as usize].c_name;
    let test = |&(source, depth): &(DepthOf, Depth)| {
        let code = image
            .code(depth)
            .expect("only the library's depths are guessed");
        match source {
            DepthOf::Image(at) => format!("image{at}->{field} == {code}"),
            DepthOf::Argument(at) => format!("scalar{at} == {code}"),
        }
    };
    let tests = work
        .helper
        .variants
        .iter()
        .map(|variant| variant.depths.iter().map(test).collect::<Vec<_>>());
    tests
        .map(|all| {
            if all.is_empty() {
                "true".to_owned()
            } else {
                all.join(" && ")
            }
        })
        .collect()
}
