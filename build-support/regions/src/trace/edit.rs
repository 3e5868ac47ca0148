//! Writes a plan into the user's text. Every edit stays on its line.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use freia_graph::Span;
use freia_templates::opencv::{Wrapper, written_wrapper};

use super::plan::{Change, Dead, FunctionPlan, Plan, Reservation, StatementPlan, key};
use crate::frontend::cpp::tree::{
    Binding, Declaration, Expr, ExprKind, FunctionId, Stmt, StmtKind, Ty, Unit, VariableId,
};
use crate::library::opencv::{Form, Row, Version, api};

/// Where the recorder's names are.
const OURS: &str = "::cv::__freia::";

pub struct Editor<'a> {
    unit: &'a Unit,
    plan: &'a Plan<'a>,
    text: &'a [u8],
    version: Version,
    /// Each with its place in the order of those at one offset.
    edits: Vec<(isize, Range<usize>, String)>,
    /// The text of each wrapper, by its name, with where its function is declared.
    pub wrappers: BTreeMap<String, (usize, String)>,
    /// The library's functions whose calls are deferred.
    pub symbols: BTreeSet<String>,
}

impl<'a> Editor<'a> {
    pub fn new(unit: &'a Unit, plan: &'a Plan<'a>, text: &'a [u8], version: Version) -> Self {
        Editor {
            unit,
            plan,
            text,
            version,
            edits: Vec::new(),
            wrappers: BTreeMap::new(),
            symbols: BTreeSet::new(),
        }
    }

    /// In the order of the text.
    pub fn finish(mut self) -> Vec<(Range<usize>, String)> {
        self.edits
            .sort_by_key(|(order, range, _)| (range.start, *order));
        self.edits
            .into_iter()
            .map(|(_, range, text)| (range, text))
            .collect()
    }

    /// Outer parts must come first. At one offset, all that close then come before all that open.
    fn around(&mut self, span: Span, before: String, after: String) {
        let order = self.edits.len() as isize + 1;
        let both = [(order, span.start, before), (-order, span.end, after)];
        let needed = both.into_iter().filter(|it| !it.2.is_empty());
        self.edits
            .extend(needed.map(|(order, at, text)| (order, at..at, format!(" {text} "))));
    }

    fn insert(&mut self, at: usize, text: String) {
        self.around(Span { start: at, end: at }, text, String::new());
    }

    /// Functions must come in the order of the text. `is_nested` says that calls go on waiting in it.
    pub fn function(&mut self, id: FunctionId, is_nested: bool) {
        let (function, plan) = (&self.unit[id], &self.plan.functions[&id]);
        let body = function.body.as_ref().expect("it has a plan");
        if let (Binding::Inline(at), true) = (&function.binding, is_nested) {
            self.insert(*at, "__attribute__((__always_inline__))".to_owned());
        }
        let scope = format!("{OURS}Scope __freia_scope; {}", self.freeing(&plan.freeing));
        self.insert(body.span.start + 1, scope);
        self.stmt(body, plan, true);
    }

    fn freeing(&self, variables: &[VariableId]) -> String {
        String::from_iter(variables.iter().map(|&it| {
            let name = &self.unit[it].name;
            format!(
                "{OURS}Freeing<decltype({name})> __freia_end{}{{{name}}}; ",
                it.0
            )
        }))
    }

    fn dead(&self, it: &Dead) -> String {
        let (variable, bit) = (&self.unit[it.variable], it.bit);
        let object = if variable.is_field { "this->" } else { "" };
        format!(
            "{OURS}dead({object}{}, __freia_scope.escaped & {bit}u, {}, {})",
            variable.name, it.may_be_shared, it.is_finished
        )
    }

    fn dead_list(&self, dead: &[Dead]) -> String {
        let all = Vec::from_iter(dead.iter().map(|it| self.dead(it)));
        format!("{{{}}}", all.join(", "))
    }

    fn discard(&self, dead: &[Dead]) -> String {
        match dead {
            [] => String::new(),
            _ => format!("{OURS}discard({}); ", self.dead_list(dead)),
        }
    }

    fn prefix(&self, own: &StatementPlan) -> String {
        let mut prefix = self.discard(&own.dead);
        if own.flush.is_some() {
            prefix += &format!("{OURS}flush(); ");
        }
        if own.escapes != 0 {
            prefix += &format!("__freia_scope.escaped |= {}u; ", own.escapes);
        }
        if let Some(reservation) = own.reserves {
            let is_all = reservation == Reservation::Borrowed;
            prefix += &format!("__freia_scope.reserve({is_all}); ");
        }
        if own.nests() {
            prefix += &format!("{OURS}nest(); ");
        }
        prefix
    }

    fn stmt(&mut self, stmt: &'a Stmt, plan: &FunctionPlan<'a>, is_in_block: bool) {
        let Some(own) = plan.statements.get(&key(stmt)) else {
            return;
        };
        let barrier = |why: &Option<_>, name: &str| match why {
            Some(_) => format!("{OURS}Barrier __freia_{name}{}; ", stmt.span.start),
            None => String::new(),
        };
        let mut before = self.freeing(&own.freeing_outside)
            + &barrier(&own.enclosure, "enclosure")
            + &self.prefix(own);
        let release = own.reserves.map_or("", |_| "__freia_scope.release(); ");
        let mut after = self.freeing(&own.freeing) + &barrier(&own.barrier, "barrier") + release;
        let is_return = matches!(stmt.kind, StmtKind::Return(_));
        if is_return {
            before.extend(own.dead_after.iter().map(|it| {
                format!(
                    "{OURS}Dying __freia_dying{}{{{}}}; ",
                    it.variable.0,
                    self.dead(it)
                )
            }));
        } else {
            after += &self.discard(&own.dead_after);
        }
        if is_in_block && !is_return || before.is_empty() && after.is_empty() {
            self.around(stmt.span, before, after);
        } else {
            self.around(stmt.span, format!("{{ {before}"), format!("{after}}}"));
        }
        own.changes
            .iter()
            .for_each(|&(expr, change)| self.change(expr, change));
        let is_block = matches!(stmt.kind, StmtKind::Block(_) | StmtKind::Switch(..));
        stmt.children()
            .iter()
            .for_each(|it| self.stmt(it, plan, is_block));
        self.insert(
            stmt.span.end.saturating_sub(1),
            self.discard(&own.dead_at_end),
        );
    }

    fn site(&self, expr: &Expr) -> String {
        let site = &self.plan.sites[&key(expr)];
        let dead = self.dead_list(&site.dead);
        format!(
            "{OURS}Site{{{}, {dead}, {}}}",
            site.number, site.has_temporary
        )
    }

    /// Makes an expression an argument of one of the recorder's functions.
    fn pass(&mut self, expr: &Expr, opening: &str, rest: &str) {
        let (before, after) = match expr.kind {
            // What stands before `->` is a pointer, and has to stay one.
            ExprKind::Deref(_, true) if opening.starts_with("on(") => {
                (format!("{OURS}{opening}*("), format!("){rest})"))
            }
            ExprKind::Deref(_, true) => (
                format!("__builtin_addressof({OURS}{opening}*("),
                format!("){rest}))"),
            ),
            _ => (format!("{OURS}{opening}("), format!("){rest})")),
        };
        self.around(expr.span, before, after);
    }

    fn change(&mut self, expr: &'a Expr, change: Change) {
        let code = |ty: crate::library::opencv::PixelType| ty.code(self.version.channel_shift);
        match change {
            Change::Defer(row) => self.defer(expr, row),
            Change::Evaluate(context, ty) => {
                let rest = format!(", {OURS}{}, {}", context.name(), ty.map_or(-1, code));
                self.pass(expr, &format!("evaluate({}, ", self.site(expr)), &rest);
            }
            Change::Flush(_) => self.pass(expr, "flushed(", ""),
            Change::FlushFirst => {
                self.around(expr.span, format!("({OURS}flush(),"), ")".to_owned())
            }
            Change::Touch => self.pass(expr, "touch(", ""),
            Change::Retype(ty) => self.pass(expr, "typed(", &format!(", {}", code(ty))),
            Change::Print if expr.ty.is_number() => {
                self.around(expr.span, format!("({OURS}print(),"), ")".to_owned())
            }
            Change::Print => self.pass(expr, "print(", ", ::std::cin"),
            Change::Nest(_) | Change::Trust(_) => {}
        }
    }

    fn defer(&mut self, expr: &'a Expr, row: &Row) {
        let (call, site) = (expr.call().expect("it is a call"), self.site(expr));
        self.symbols.extend(
            call.callee
                .symbol
                .clone()
                .filter(|_| row.form != Form::Method),
        );
        let (Some(opening), Form::Generated | Form::Written) = (call.opening, row.form) else {
            let object = call.operands().next().expect("a method has an object");
            return self.pass(object, &format!("on({site}, "), "");
        };
        let declared = call.callee.parameter_list.end;
        let name = match row.form {
            Form::Written => row.name.to_owned(),
            _ => format!("{}{declared}", row.name),
        };
        if !self.wrappers.contains_key(&name) {
            // A default argument that comes from a macro has line markers in it.
            let list = String::from_utf8_lossy(&self.text[call.callee.parameter_list.range()]);
            let list = Vec::from_iter(list.lines().filter(|it| !it.starts_with('#'))).join("\n");
            let text = wrapper(&name, &call.callee, &list, row);
            self.wrappers.insert(name.clone(), (declared, text));
        }
        let order = self.edits.len() as isize + 1;
        self.edits
            .push((order, opening.range(), format!(" {OURS}{name}({site}, ")));
    }
}

/// What stands for a function in the program. `list` is the text between its parentheses.
pub fn wrapper(name: &str, callee: &Declaration, list: &str, row: &Row) -> String {
    if let Some(written) = written_wrapper(row.name) {
        return written;
    }
    let letters = row.signature.bytes().chain([b'n']);
    let parameters = callee
        .parameters
        .iter()
        .zip(letters)
        .enumerate()
        .map(|(k, (it, letter))| {
            let (describe, read) = match letter {
                b'I' if api::is_image(&it.ty) => ("input", "image"),
                b'I' | b'K' => ("input", "input"),
                b'T' => ("table", "input"),
                // With any other type of argument, `cv::max` would be `std::max`.
                b'O' | b'U' => {
                    let read = format!("decltype({})(it.image({k}))", it.name);
                    return (&*it.name, "output", read);
                }
                b's' => ("size", "size"),
                b'p' => ("point", "point"),
                b'c' => ("scalar", "scalar"),
                _ if matches!(it.ty, Ty::Real(_)) => ("number", "number"),
                _ => {
                    return (
                        &*it.name,
                        "number",
                        format!("decltype({})(it.integer({k}))", it.name),
                    );
                }
            };
            (&*it.name, describe, format!("it.{read}({k})"))
        });
    let wrapper = Wrapper {
        name,
        function: &callee.name,
        parameter_list: list,
        parameters: parameters.collect(),
    };
    wrapper.render()
}
