//! Macros: prints, assertions and logs. Any other may do anything.

use std::ops::Range;

use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Token};

use super::expr::{Subject, Value};
use super::guess::{BOOL, Guess, TypeClass};
use super::hooks::{self, FLUSH, SCOPE};
use super::methods::QUERIES;
use super::{Lowerer, model};
use crate::frontend::cpp::tree::{ExprKind, StmtKind};
use crate::frontend::rust::items::Namespace;
use crate::frontend::rust::syntax::range_of;
use crate::library::opencv::api::is_among;
use crate::region::Reason;

const LEVELS: [&str; 5] = ["Trace", "Debug", "Info", "Warn", "Error"];

/// Crates whose macros name no variables but those in their arguments.
const HYGIENIC: &str = "log tracing anyhow eyre color_eyre snafu serde_json std core";

/// The names in the braces of a format string.
fn captures(format: &str) -> Vec<String> {
    let format = format.replace("{{", "");
    let insides = format
        .split('{')
        .skip(1)
        .filter_map(|it| it.split('}').next());
    let names = insides.flat_map(|it| {
        let (name, options) = it.split_once(':').unwrap_or((it, ""));
        let widths = options.split_inclusive('$').filter_map(|it| {
            it.strip_suffix('$')?
                .rsplit(['.', '<', '>', '^', '+'])
                .next()
        });
        [name].into_iter().chain(widths).map(str::to_owned)
    });
    names
        .filter(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '_'))
        .collect()
}

impl Lowerer<'_> {
    /// The package of the crate that a macro is imported from.
    fn package_of(&self, call: &Macro) -> Option<(String, String)> {
        let (items, name) = (
            self.names.items,
            call.path.segments.last()?.ident.to_string(),
        );
        let foreign = self
            .names
            .foreign(&call.path, Namespace::Values, &self.at.context)?;
        let is_imported_whole = |it: &str| {
            foreign.owner.is_empty()
                && it == "log"
                && LEVELS.iter().any(|it| it.to_lowercase() == name)
        };
        let mut all = items
            .config
            .dependencies
            .iter()
            .filter(|_| !items.survey.own_macros.contains(&name));
        let has_tracing = items
            .config
            .dependencies
            .iter()
            .any(|it| it.package == "tracing");
        let found = all.find(|it| {
            it.name == foreign.owner || (is_imported_whole(&it.package) && !has_tracing)
        })?;
        Some((found.package.clone(), foreign.name))
    }

    /// Whether it neither names nor declares variables that it does not use as its arguments do.
    pub(super) fn is_hygienic(&self, call: &Macro) -> bool {
        self.names.items.survey.is_hygienic(call)
            && !self
                .names
                .items
                .survey
                .own_macros
                .contains(&call.path.segments[0].ident.to_string())
            || self
                .package_of(call)
                .is_some_and(|it| is_among(&it.0, HYGIENIC))
    }

    /// Whether some text may have a macro that names variables which the text does not.
    pub(super) fn may_name_any(&self, range: &Range<usize>) -> bool {
        let file = self.file();
        let tokens = &file.tokens[file.token_at(range.start)..file.token_at(range.end)];
        let words = Vec::from_iter(tokens.iter().map(|it| &file.text[it.range.clone()]));
        let call = |at: usize| {
            let path = match &words[..at] {
                [.., owner, ":", ":", name] => format!("{owner}::{name}"),
                [.., name] => (*name).to_owned(),
                [] => return None,
            };
            syn::parse_str::<Macro>(&format!("{path}!()"))
                .ok()
                .filter(|_| words[at] == "!" && ["(", "[", "{"].contains(&words[at + 1]))
        };
        let mut calls = (0..words.len().saturating_sub(1))
            .filter(|&at| words[at] == "!")
            .filter_map(call);
        calls.any(|it| !self.names.items.survey.is_hygienic(&it) && !self.is_hygienic(&it))
    }

    pub(super) fn never_returns(&self, call: &Macro) -> bool {
        let standard = self.names.items.survey.standard_macro(call);
        standard.is_some_and(|it| is_among(&it, "panic unreachable todo unimplemented"))
            || self
                .package_of(call)
                .is_some_and(|it| is_among(&it.0, HYGIENIC) && it.1 == "bail")
    }

    pub(super) fn macro_call(&mut self, call: &Macro, range: &Range<usize>) -> Value {
        let standard = self
            .names
            .items
            .survey
            .standard_macro(call)
            .unwrap_or_default();
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let arguments = arguments.as_ref().map(Vec::from_iter).ok();
        let known = match (&*standard, arguments) {
            ("print" | "println" | "eprint" | "eprintln", Some(all)) => {
                self.formatted(&all);
                self.at.statement.hooks += &format!("{SCOPE}.print();");
                Some(Value::unit(range))
            }
            ("format", Some(all)) => {
                self.formatted(&all);
                Some(Value::plain(
                    model::unknown(&Guess::Text),
                    Guess::Text,
                    range,
                ))
            }
            (name, Some(all)) if name.contains("assert") => {
                self.assertion(&all, if name.ends_with("assert") { 1 } else { 2 }, range)
            }
            _ => self.log(call, range),
        };
        let value = known.unwrap_or_else(|| {
            self.mention_all(range);
            self.unknown_call(range, &(self.text(&range_of(&call.path)) + "!"));
            if self.never_returns(call) {
                self.emit(StmtKind::Expr(model::expr(
                    ExprKind::Throw(Vec::new()),
                    &Guess::Unknown,
                )));
            }
            Value::unknown(range)
        });
        Value {
            subject: Subject::None,
            ..value
        }
    }

    /// A format string and its arguments.
    fn formatted(&mut self, all: &[&Expr]) {
        const WHAT: &str = "formatting this";
        let mut named = Vec::new();
        for argument in all.iter().skip(1) {
            match argument {
                Expr::Assign(it) => {
                    named.push(self.text(&range_of(&it.left)));
                    self.operand(&it.right, WHAT)
                }
                it => self.operand(it, WHAT),
            };
        }
        let Some(format) = all.first() else {
            return;
        };
        let range = range_of(*format);
        let Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) = format
        else {
            self.unread(&range, WHAT);
            return;
        };
        for name in captures(&text.value())
            .iter()
            .filter(|it| !named.contains(it))
        {
            match self.local_named(name) {
                Some(local) => {
                    let mut value = self.local_value(local, &range);
                    self.demand(&mut value, TypeClass::Plain, WHAT);
                }
                None => self.opaque(&range, WHAT),
            }
        }
    }

    /// Its message quotes its first `count` arguments, so nothing can go into those.
    fn assertion(&mut self, all: &[&Expr], count: usize, range: &Range<usize>) -> Option<Value> {
        let (tested, message) = all.split_at_checked(count)?;
        let is_query = |(name, _)| is_among(name, QUERIES) || name == "!";
        let is_simple = self
            .names
            .called(&self.at.context, range)
            .all(|it| is_query(it) || !it.0.ends_with(char::is_alphanumeric));
        (is_simple
            && !self.file().text[range.clone()].contains(['|', '#'])
            && !self.file().has_word(range, "if"))
        .then_some(())?;
        let wraps = self.at.changes.wraps.len();
        self.at.is_quoted = true;
        let values = Vec::from_iter(tested.iter().map(|it| self.operand(it, "comparing this")));
        self.formatted(message);
        self.at.is_quoted = false;
        if self.at.changes.wraps.len() > wraps || self.file().has_word(range, "match") {
            self.at.changes.wraps.truncate(wraps);
            return None;
        }
        // It tells the predictor of types.
        let holds = match &values[..] {
            [only] => only.number(),
            [one, other]
                if matches!(one.guess, Guess::Number(_))
                    && self.file().text[range.clone()].contains("_eq") =>
            {
                model::binary("==", one.number(), other.number(), &BOOL)
            }
            _ => model::number(1.0),
        };
        let fails = self.stmt(StmtKind::Expr(model::expr(
            ExprKind::Throw(Vec::new()),
            &Guess::Unknown,
        )));
        self.emit(StmtKind::If {
            header: Vec::new(),
            condition: model::not(holds),
            branches: vec![fails],
        });
        Some(Value::unit(range))
    }

    /// A macro of `log` or `tracing` evaluates nothing while its level is off.
    fn log(&mut self, call: &Macro, range: &Range<usize>) -> Option<Value> {
        let (package, name) = self.package_of(call)?;
        let level = LEVELS.into_iter().find(|it| it.to_lowercase() == name)?;
        let dependency = self
            .names
            .items
            .config
            .dependencies
            .iter()
            .find(|it| it.package == package)?;
        let (release, root) = (
            dependency.release.as_ref().filter(|it| it.is_published)?,
            &dependency.name,
        );
        let patch = release.version.rsplit('.').next()?.parse::<u32>().ok()?;
        let is_on = match &*package {
            "log" if release.version.starts_with("0.4.") => {
                format!("::{root}::Level::{level} <= ::{root}::max_level()")
            }
            // Without a subscriber, its events may go to `log`.
            "tracing" if release.version.starts_with("0.1.") && patch >= 30 => {
                let level = format!("::{root}::Level::{}", level.to_uppercase());
                format!(
                    "::{root}::level_enabled!({level}) || ::{root}::if_log_enabled!({level}, {{ true }} else {{ false }})"
                )
            }
            _ => return None,
        };
        let mut when_on = FLUSH.to_owned();
        for at in self.mention_all(range) {
            self.at.statement.escaping.retain(|it| *it != at);
            self.may_be_shared(at);
            let local = &self.at.locals[at];
            when_on.extend(
                local
                    .is_followed
                    .then(|| format!("{}.escape();", hooks::local(local.variable))),
            );
        }
        // Its arguments could make the statement's other calls run before it.
        if self.at.statement.range.start != range.start {
            return None;
        }
        self.at.statement.hooks += &format!("if {is_on} {{ {when_on} }};");
        let why = Reason::Worded(
            "opaque",
            format!("`{name}!` could see pixels while its level is on"),
            "keep it off where speed matters",
        );
        let likely = matches!(level, "Trace" | "Debug").then_some(false);
        self.may_flush(
            &format!("the level {level}"),
            likely,
            why.at(self.span(range)),
        );
        Some(Value::unit(range))
    }
}
