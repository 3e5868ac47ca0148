//! Spells a version's places and values as C or C++.
//!
//! Whatever is read from the program goes into a variable first, at its first use. So no load
//! comes before the guards that make it safe, and no spelling changes its meaning after a store.

use std::collections::HashMap;

use crate::ir::{Member, Program, Ty};
use crate::region::SegmentVersion;
use crate::region::place::{LiveIn, Place, Projection, Root, Symbolic};
use freia_backends::scalar::{self, c_type};
use freia_graph::{Id, Op};

/// Longer expressions get a variable.
const INLINE_LENGTH: usize = 100;
const NAME_WORDS: usize = 3;

pub(super) struct CSpelling<'a> {
    program: &'a Program,
    version: &'a SegmentVersion,
    /// The statements so far, which the declarations of new variables join.
    pub lines: Vec<String>,
    prefix: String,
    is_cpp: bool,
    live_ins: HashMap<usize, String>,
    scalars: HashMap<Id, String>,
}

/// What the names of inserted variables start with, so that they hide none of the program's.
fn free_prefix(program: &Program) -> String {
    let mut prefix = "freia_".to_owned();
    let is_taken = |prefix: &str| {
        let names = program.variables.iter().map(|variable| &variable.name);
        let mut rests = names.filter_map(|name| name.strip_prefix(prefix));
        rests.any(|rest| rest == "result" || rest.ends_with(char::is_numeric))
    };
    while is_taken(&prefix) {
        prefix.push('_');
    }
    prefix
}

impl<'a> CSpelling<'a> {
    pub fn new(program: &'a Program, version: &'a SegmentVersion, is_cpp: bool) -> Self {
        let prefix = free_prefix(program);
        let results = version
            .work
            .iter()
            .flat_map(|work| work.results.iter().enumerate());
        let result = |(at, &id): (usize, &Id)| {
            (
                id,
                format!(
                    "(({}){prefix}result[{at}])",
                    c_type(version.scalars.int(id))
                ),
            )
        };
        CSpelling {
            program,
            version,
            lines: vec![],
            live_ins: HashMap::new(),
            scalars: results.map(result).collect(),
            prefix,
            is_cpp,
        }
    }

    /// The array that receives the helper's results.
    pub fn results(&self) -> String {
        format!("{}result", self.prefix)
    }

    /// The pointer to an image that the segment creates.
    pub fn created(&self, image: usize) -> String {
        format!("{}new{image}", self.prefix)
    }

    /// An operand that needs no further parentheses.
    pub fn scalar(&mut self, id: Id) -> String {
        let graph = &self.version.scalars;
        if let Some(known) = self.scalars.get(&id) {
            return known.clone();
        }
        for next in graph.needed_by([id]) {
            let text = match graph[next].op {
                _ if self.scalars.contains_key(&next) => continue,
                Op::Param(number) => self.live_in(number),
                op => {
                    let text = scalar::expression(graph, next, &|arg| self.scalars[&arg].clone())
                        .expect("only results come from the helper");
                    let text = self.without_type_definitions(text);
                    if matches!(op, Op::Const(_)) {
                        text
                    } else if text.len() <= INLINE_LENGTH {
                        format!("({text})")
                    } else {
                        self.declare(
                            &c_type(graph.int(next)),
                            format!("{}value{}", self.prefix, next.index()),
                            &text,
                        )
                    }
                }
            };
            self.scalars.insert(next, text);
        }
        self.scalars[&id].clone()
    }

    fn without_type_definitions(&mut self, mut expression: String) -> String {
        if self.is_cpp {
            let mut definitions = super::cpp::name_unions(&mut expression, &self.prefix);
            definitions.retain(|it| !self.lines.contains(it));
            self.lines.extend(definitions);
        }
        expression
    }

    /// The name of a function of C, which in C++ a member or a namespace's function might hide.
    pub fn global(&self, name: &str) -> String {
        match self.is_cpp && !name.contains("__builtin_") {
            true => format!("::{name}"),
            false => name.to_owned(),
        }
    }

    /// C++ converts neither a `void *` nor an integer to other pointers and enumerations.
    pub fn assignment(&self, place: &str, value: &str) -> String {
        match self.is_cpp {
            true => format!("{place} = (__typeof__({place})){value};"),
            false => format!("{place} = {value};"),
        }
    }

    /// The test that a place does not hold `value`.
    pub fn differs(&mut self, place: &str, value: &Symbolic) -> String {
        let cast = match *value {
            Symbolic::Int(id) if self.is_cpp => {
                format!("({})", c_type(self.version.scalars.int(id)))
            }
            _ => String::new(),
        };
        format!("{cast}{place} != {}", self.argument(value))
    }

    /// A value for a parameter of its own type.
    pub fn argument(&mut self, value: &Symbolic) -> String {
        match value {
            Symbolic::Null if self.is_cpp => "__null".to_owned(),
            Symbolic::Address(place, _) if self.is_cpp => self.address(place),
            _ => self.value(value),
        }
    }

    fn declare(&mut self, ty: &str, name: String, value: &str) -> String {
        self.lines.push(format!("{ty} {name} = {value};"));
        name
    }

    /// Names a live-in after the end of its place, as `freia_out_bpp_3`, for whoever reviews it.
    fn name_for(&self, place: &str, number: usize) -> String {
        let words = place.rsplit(|c: char| !c.is_ascii_alphanumeric());
        let words = words.filter(|word| word.starts_with(char::is_alphabetic) && *word != "freia");
        let name = |rest: String, word: &str| format!("{word}_{rest}");
        self.prefix.clone() + &words.take(NAME_WORDS).fold(number.to_string(), name)
    }

    fn live_in(&mut self, number: usize) -> String {
        if let Some(known) = self.live_ins.get(&number) {
            return known.clone();
        }
        let text = match &self.version.live_ins[number] {
            LiveIn::Int(place, int) => {
                let value = self.place(place);
                let (ty, name) = (c_type(*int), self.name_for(&value, number));
                let cast = String::from_iter(self.is_cpp.then(|| format!("({ty})")));
                self.declare(&ty, name, &(cast + &value))
            }
            LiveIn::Real(place, bits) => {
                let real = self.place(place);
                let value = self.without_type_definitions(scalar::bits_of_real(*bits, &real));
                self.declare(&c_type(*bits), self.name_for(&real, number), &value)
            }
            LiveIn::Pointer(place, _) => {
                let value = self.place(place);
                let ty = match self.is_cpp {
                    true => format!("__typeof__({value})"),
                    false => "__auto_type".to_owned(),
                };
                self.declare(&ty, self.name_for(&value, number), &value)
            }
            LiveIn::InBounds(_) => "1".to_owned(),
            LiveIn::Glue(_) => unreachable!("only Rust has glue"),
            LiveIn::NonNull(pointer) => format!("({} != 0)", self.live_in(*pointer)),
            LiveIn::Same(one, other) => format!(
                "((const void *){} == (const void *){})",
                self.address(one),
                self.address(other)
            ),
            LiveIn::Apart(one, other) => {
                let [one, other] = [one, other].map(|place| self.address(place));
                format!(
                    "((uintptr_t)({one} + 1) <= (uintptr_t){other} || (uintptr_t)({other} + 1) <= (uintptr_t){one})"
                )
            }
        };
        self.live_ins.insert(number, text.clone());
        text
    }

    /// The pointer in a live-in, as a pointer to `view`.
    fn pointer(&mut self, pointer: usize, view: &Ty) -> String {
        let name = self.live_in(pointer);
        let cast = match view {
            _ if matches!(&self.version.live_ins[pointer], LiveIn::Pointer(_, declared) if declared == view) =>
            {
                return name;
            }
            Ty::Int(int) => c_type(*int),
            Ty::Record(record) => self.program[*record]
                .spelling
                .clone()
                .expect("the record has a name"),
            Ty::Image(library) => library.image.c_type.to_owned(),
            _ => unreachable!("a pointer is cast only to a type with a name"),
        };
        format!("(({cast} *){name})")
    }

    fn is_first(&self, step: &Projection) -> bool {
        matches!(*step, Projection::Index(index) if self.version.scalars.as_constant(index) == Some(0))
    }

    pub fn place(&mut self, place: &Place) -> String {
        let mut text = match &place.root {
            Root::Variable(var) => {
                let variable = &self.program[*var];
                variable.spelling.as_ref().unwrap_or(&variable.name).clone()
            }
            Root::Pointee { pointer, view } => self.pointer(*pointer, view),
            Root::Created(image) => format!("{}[0]", self.created(*image)),
            Root::Local(_) => {
                unreachable!("a local that outlives a segment is given as a variable")
            }
        };
        for step in &place.path {
            let field = match *step {
                Projection::Index(index) => {
                    let number = self
                        .version
                        .scalars
                        .as_constant(index)
                        .map(|number| number.to_string());
                    text = format!("{text}[{}]", number.unwrap_or_else(|| self.scalar(index)));
                    continue;
                }
                Projection::Member(Member::Field(record, number)) => {
                    &self.program[record].fields[number].name
                }
                Projection::Member(Member::Header(field)) => field.c_name,
                Projection::Pixels | Projection::Window(_) => {
                    unreachable!("only helpers touch pixels")
                }
            };
            text = text.strip_suffix("[0]").map_or_else(
                || format!("{text}.{field}"),
                |pointer| format!("{pointer}->{field}"),
            );
        }
        text
    }

    /// For a bit field, that of the struct around it.
    pub fn address(&mut self, place: &Place) -> String {
        match (&place.root, &place.path[..]) {
            (_, [_, ..]) if place.is_bit_field(self.program) => self.address(&place.parent()),
            (Root::Pointee { pointer, view }, [step]) if self.is_first(step) => {
                self.pointer(*pointer, view)
            }
            (Root::Created(image), []) => self.created(*image),
            // A reference and `this` are stored nowhere, so any object of our own can stand in.
            (&Root::Variable(var), []) if self.program[var].is_reference() => self.results(),
            // A class may overload `&`.
            _ if self.is_cpp => format!("__builtin_addressof({})", self.place(place)),
            _ => format!("&{}", self.place(place)),
        }
    }

    pub fn value(&mut self, value: &Symbolic) -> String {
        // The library of an image that the segment creates and destroys, and so never allocates.
        let unallocated = |image: usize| {
            let work = self.version.work.as_ref()?;
            let found = work.creations.binary_search_by_key(&image, |it| it.image);
            found.is_err().then_some(work.library)
        };
        match value {
            Symbolic::Int(id) => self.scalar(*id),
            Symbolic::Real(id) => {
                let real = scalar::real_from_bits(self.version.scalars.int(*id), &self.scalar(*id));
                self.without_type_definitions(real)
            }
            Symbolic::Null => "(void *)0".to_owned(),
            Symbolic::Text(spelling) => literal(spelling),
            Symbolic::Address(place, _) => {
                let library = match place.root {
                    Root::Created(image) => unallocated(image),
                    _ => None,
                };
                match library {
                    // A pointer to an image that has been destroyed can still be told from null.
                    Some(library) => format!("(void *)sizeof({})", library.image.c_type),
                    None => format!("(void *){}", self.address(place)),
                }
            }
            Symbolic::Function(_) | Symbolic::Image(_) | Symbolic::Parts(_) | Symbolic::Unknown => {
                unreachable!("a segment leaves only scalars behind")
            }
        }
    }
}

/// A string literal, with escapes for bytes that are not UTF-8.
fn literal(spelling: &[u8]) -> String {
    let chunk = |chunk: std::str::Utf8Chunk| {
        chunk
            .invalid()
            .iter()
            .fold(chunk.valid().to_owned(), |text, byte| {
                format!("{text}\\{byte:03o}")
            })
    };
    spelling.utf8_chunks().map(chunk).collect()
}
