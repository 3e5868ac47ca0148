//! Has the linker show whose functions a region replaces.
//!
//! A region stands for calls whose meaning was fixed at build time, but the linker and the loader
//! decide what each name leads to. So every definition that a region relies on gets an alias, which
//! nothing redirects, and the region first tests that each name has the address of its alias.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::Insertion;
use super::call_site::{count_guard_failure, declare_external};
use crate::frontend::c;
use crate::frontend::c::Preprocessed;
use crate::ir::{Callee, ExprKind, FnId, Linkage, Part, Program, Storage, VarId};
use crate::library;
use crate::region::Segment;
use freia_backends::Linking;
use freia_graph::Span;
use freia_graph::digest::digest;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LinkItem {
    Function(FnId),
    Variable(VarId),
}

/// What a name has to lead to. In every case, `--wrap` must leave it alone.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Expected {
    Alias(String),
    /// The entries of a kernel. Its address would not do, since a program that uses a shared
    /// library's data has a copy of it.
    Kernel([i128; 9]),
    /// The mathematics library.
    Standard,
    Anything,
}

type Names = BTreeMap<String, Expected>;

/// The test that comes before the regions of one function.
pub struct LinkTest {
    /// A function that tells whether they may run.
    pub name: String,
    /// Its definition, for the file of helpers.
    pub definition: String,
    /// Statements that define aliases, where no text can be added at the end of the file.
    aliases: Vec<String>,
}

impl LinkTest {
    /// Puts the test first in a call site. Even a guard may load what only the expected functions do.
    pub fn guard(
        &self,
        call_site: &mut [Insertion],
        source: &Preprocessed,
        segment: &Segment,
        number: usize,
    ) {
        // The regions inside a shortcut count for themselves.
        let counted = match segment.is_shortcut {
            true => String::new(),
            false => count_guard_failure(source) + " ",
        };
        let (declaration, name) = declare_external(source, "int", &self.name, "void");
        let test = format!(
            "{{ {declaration} if (!{name}()) {{ {counted}goto freia_{number}_as_written; }} }}"
        );
        let lines = &mut call_site[usize::from(segment.needs_braces.is_some())].lines;
        lines.splice(1..1, self.aliases.iter().cloned().chain([test]));
    }
}

pub struct Links<'a> {
    program: &'a Program,
    sources: &'a [Preprocessed<'a>],
    linking: Linking,
    mentions: BTreeMap<LinkItem, BTreeSet<LinkItem>>,
    mentioned_by: BTreeMap<LinkItem, Vec<LinkItem>>,
    /// For each file, what tells its definitions from others of the same names.
    digests: Vec<u64>,
    /// For each file, the names that need an alias at its end.
    aliased: Vec<BTreeSet<&'a str>>,
}

impl<'a> Links<'a> {
    pub fn new(program: &'a Program, sources: &'a [Preprocessed], linking: Linking) -> Self {
        let variables = (0..program.variables.len()).map(VarId);
        let items = program.function_ids().map(LinkItem::Function);
        let (mut mentions, mut mentioned_by) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for item in items.chain(variables.filter_map(|var| lasting(program, var))) {
            let parts = program.walk(roots(program, item));
            let others = BTreeSet::from_iter(parts.filter_map(|part| mentioned(program, part)));
            for &other in &others {
                mentioned_by.entry(other).or_default().push(item);
            }
            mentions.insert(item, others);
        }
        // A converted file is edited later, and its regions must not depend on the rest of it.
        let of_code = |source: &Preprocessed| {
            let lines = source.text.split(|&byte| byte == b'\n');
            digest(lines.filter(|line| linking.toolchain.is_some() && is_code(line)))
        };
        Links {
            program,
            sources,
            linking,
            mentions,
            mentioned_by,
            digests: sources.iter().map(of_code).collect(),
            aliased: vec![BTreeSet::new(); sources.len()],
        }
    }

    /// Everything that the analyses may have read on behalf of a function: what it mentions, and
    /// for a private function or variable, the code that gives it its values.
    fn connected(&self, function: FnId) -> BTreeSet<LinkItem> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![LinkItem::Function(function)]);
        while let Some(item) = pending.pop() {
            if !found.insert(item) {
                continue;
            }
            pending.extend(&self.mentions[&item]);
            let is_traced_to_users = match item {
                LinkItem::Function(id) => !self.program[id].called_unseen,
                LinkItem::Variable(var) => {
                    // A constant may point at what its users change.
                    let is_fixed = self.program[var].constant
                        && (self.mentions[&item].iter())
                            .all(|it| matches!(it, LinkItem::Function(_)));
                    self.program[var].storage == Storage::Private && !is_fixed
                }
            };
            let users = self.mentioned_by.get(&item).filter(|_| is_traced_to_users);
            pending.extend(users.into_iter().flatten());
        }
        found
    }

    pub fn test_for(&mut self, function: FnId) -> LinkTest {
        let (program, connected) = (self.program, self.connected(function));
        let mut names = Names::new();
        for part in connected.iter().flat_map(|&item| roots(program, item)) {
            names.extend(library_names(self.text(part.span()), self.linking));
            names.extend(standard_names(self.text(part.span())));
            for callee in program.walk([part]).filter_map(Part::callee) {
                if let Callee::Print { name, .. } = callee {
                    names.insert(name.clone(), Expected::Anything);
                }
            }
        }
        let used = connected.iter().flat_map(|item| &self.mentions[item]);
        let mut aliases = Vec::new();
        for item in BTreeSet::from_iter(used.copied()) {
            let Some((name, definition)) = self.replaceable(item) else {
                continue;
            };
            let expected = match (library::c_kernel(name), definition) {
                (Some(entries), None) => Expected::Kernel(entries),
                (_, None) => Expected::Anything,
                (_, Some(file)) => {
                    let alias = self.alias(file, name);
                    match self.linking.toolchain {
                        _ if !is_elf(&self.sources[file]) => {}
                        Some(_) => drop(self.aliased[file].insert(name)),
                        None => aliases.push(alias_in_assembly(&alias, name)),
                    }
                    Expected::Alias(alias)
                }
            };
            names.insert(name.to_owned(), expected);
        }
        let name = self.linking.helper_name([&definition("", "", &names)]);
        LinkTest {
            definition: format!("\n{}", definition("FREIA_HELPER", &name, &names)),
            name,
            aliases,
        }
    }

    /// The name of an item that was read and that the linker may replace, and the file that is sure
    /// to have a symbol for it.
    fn replaceable(&self, item: LinkItem) -> Option<(&'a str, Option<usize>)> {
        let (name, span) = match item {
            LinkItem::Function(id) => {
                let function = &self.program[id];
                let linkage = self.program.linkages.get(&id)?;
                (function.body.is_ok() && !function.replaceable).then_some(())?;
                let has_symbol = *linkage == Linkage::External;
                let symbol = function
                    .cpp
                    .as_ref()
                    .map_or(&function.name, |it| &it.symbol);
                (symbol, has_symbol.then_some(function.span))
            }
            LinkItem::Variable(var) => {
                let variable = &self.program[var];
                (variable.storage == Storage::Shared && variable.constant).then_some(())?;
                let mut spans = variable.init.as_ref()?.iter().map(|(_, value)| value.span);
                (&variable.name, spans.find(|&span| span != Span::default()))
            }
        };
        Some((name, span.and_then(|span| self.file_of(span))))
    }

    fn file_of(&self, span: Span) -> Option<usize> {
        self.program.files.iter().position(|it| it.contains(span))
    }

    fn text(&self, span: Span) -> &'a [u8] {
        self.file_of(span).map_or(&[], |file| {
            let start = self.program.files[file].start;
            &self.sources[file].text[span.start - start..span.end - start]
        })
    }

    fn alias(&self, file: usize, name: &str) -> String {
        let number = digest([&self.digests[file].to_le_bytes(), name.as_bytes()]);
        format!("freia_alias_{number:016x}")
    }

    /// What to add to the end of a file, once all tests are made.
    pub fn aliases_in(&self, file: usize) -> String {
        let define = |name: &&str| {
            // C++ has no way to name a function by its symbol.
            if self.sources[file].dialect.is_cpp {
                return format!("\n{}\n", alias_in_assembly(&self.alias(file, name), name));
            }
            format!(
                "\nextern __typeof__({name}) {} \
                 __attribute__((__alias__(\"{name}\"), __visibility__(\"hidden\")));\n",
                self.alias(file, name)
            )
        };
        self.aliased[file].iter().map(define).collect()
    }
}

fn alias_in_assembly(alias: &str, name: &str) -> String {
    format!(r#"__asm__(".weak {alias}\n.hidden {alias}\n.set {alias}, {name}");"#)
}

/// The definition of a test, called `name`, of the library functions that generated code calls.
pub(super) fn test_of_calls_in(code: &str, name: &str, linking: Linking) -> String {
    let names = library_names(code.as_bytes(), linking).collect();
    definition("static int", name, &names)
}

fn lasting(program: &Program, var: VarId) -> Option<LinkItem> {
    (!matches!(program[var].storage, Storage::Automatic(_))).then_some(LinkItem::Variable(var))
}

/// An item's statements or initial values.
fn roots(program: &Program, item: LinkItem) -> Vec<Part<'_>> {
    match item {
        LinkItem::Function(id) => program[id].body.iter().flat_map(|it| it.parts()).collect(),
        LinkItem::Variable(var) => {
            let values = program[var].init.iter().flatten();
            values.map(|(_, value)| Part::Expr(value)).collect()
        }
    }
}

fn mentioned(program: &Program, part: Part) -> Option<LinkItem> {
    let Part::Expr(expr) = part else { return None };
    match expr.kind {
        ExprKind::Var(var) | ExprKind::Temporary(var) => lasting(program, var),
        ExprKind::Call(Callee::Function(id), _) | ExprKind::Function(Callee::Function(id)) => {
            Some(LinkItem::Function(id))
        }
        _ => None,
    }
}

fn is_code(line: &[u8]) -> bool {
    !line.is_empty() && !line.starts_with(b"#")
}

/// Other formats have no interposition, and their linkers no `--wrap`.
pub(super) fn is_elf(source: &Preprocessed) -> bool {
    let mut lines = source.text.split(|&byte| byte == b'\n');
    lines.any(|line| line.starts_with(b"#define __ELF__ "))
}

fn words(text: &[u8]) -> impl Iterator<Item = &str> {
    let words = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    words.filter_map(|word| str::from_utf8(word).ok())
}

/// The C library's functions in some text that a region evaluates. Compilers themselves inline the
/// simplest, and sanitizers stand in for those.
fn standard_names(text: &[u8]) -> impl Iterator<Item = (String, Expected)> {
    words(text).filter_map(|word| {
        let expected = match c::evaluated(word)? {
            Callee::Abs | Callee::CopyBytes | Callee::SetBytes => Expected::Anything,
            _ => Expected::Standard,
        };
        Some((word.trim_start_matches("__builtin_").to_owned(), expected))
    })
}

/// The library functions in some text whose meaning we know. The runtime defines their aliases.
fn library_names(text: &[u8], linking: Linking) -> impl Iterator<Item = (String, Expected)> {
    words(text)
        .filter_map(library::c_function)
        .map(move |call| {
            let name = call.function.c_name;
            match linking.trusts_library || call.function.is_inline {
                true => (name.to_owned(), Expected::Anything),
                false => (name.to_owned(), Expected::Alias(runtime_alias(name))),
            }
        })
}

/// The runtime's other name for one of its functions.
pub fn runtime_alias(name: &str) -> String {
    format!("__freia_own_{name}")
}

/// Uses the macros of `guards.c`.
fn definition(result: &str, test: &str, names: &Names) -> String {
    let (mut declarations, mut conditions) = (String::new(), String::new());
    for (number, (name, expected)) in names.iter().enumerate() {
        let (kind, more) = match expected {
            Expected::Alias(alias) => ("SAME", format!(", \"{alias}\"")),
            Expected::Kernel(entries) => ("KERNEL", entries.map(|it| format!(", {it}")).concat()),
            Expected::Standard => ("STANDARD", String::new()),
            Expected::Anything => ("UNWRAPPED", String::new()),
        };
        let part = format!("{test}_{number}");
        let _ = writeln!(declarations, "FREIA_LINK_{kind}({part}, \"{name}\"{more})");
        let _ = write!(conditions, "{part}()\n        && ");
    }
    let body = format!("FREIA_RETURN_REMEMBERED({conditions}true);");
    format!("{declarations}{result} {test}(void)\n{{\n    {body}\n}}\n")
}
