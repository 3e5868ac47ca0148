//! Code that is not followed. It keeps every variable that it names, and the regions inside it.

use std::ops::Range;
use std::rc::Rc;

use syn::punctuated::Punctuated;

use super::Lowerer;
use super::infer::{BOOL, Kind, Type, UNIT};
use super::term::{Term, address_of, range_of};
use crate::ir::{Callee, ExprKind, Loop, Returns, Stmt, StmtKind};

/// What a macro of the standard library does with its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standard {
    /// Borrows them in order. Their text does not matter, so they may be regions.
    Formats,
    Collects,
    Asserts,
    Panics,
}

impl Lowerer<'_> {
    pub fn opaque(&mut self, what: &'static str, inside: Vec<Term>, ty: Type) -> Term {
        inside
            .iter()
            .for_each(|term| self.inference.escape(&term.ty));
        let inside = inside
            .into_iter()
            .map(|term| self.exposed(term).expr)
            .collect();
        self.term(ExprKind::Opaque { what, inside }, ty)
    }

    /// A place may be borrowed, and so written.
    fn exposed(&mut self, term: Term) -> Term {
        match term.is_place() {
            true => self.term(ExprKind::AddressOf(Box::new(term.expr)), Type::Other),
            false => term,
        }
    }

    /// Leaves the function or panics. A region takes this to be the way that is not taken.
    pub fn giving_up(&mut self, what: &str, inside: Vec<Term>) -> Term {
        let inside = self.opaque("a failure", inside, Type::Other);
        let callee = Callee::Unknown {
            name: Some(what.to_owned()),
            returns: Returns::Never,
        };
        self.call(callee, vec![inside], Type::Never)
    }

    /// The names in some text, also those that a format string may capture.
    pub fn words_in(&self, range: &Range<usize>) -> Vec<String> {
        let words = self.items.files[self.context.file]
            .words(range)
            .flat_map(|word| {
                let captures = word.ends_with(['"', '#']) && word.contains('{');
                let parts = word.split(move |c: char| captures && !c.is_alphanumeric() && c != '_');
                parts.map(str::to_owned)
            });
        words.collect()
    }

    fn named_in(&mut self, words: &[String]) -> Vec<Term> {
        let vars: Vec<_> = words.iter().filter_map(|word| self.look_up(word)).collect();
        let mention = |var| {
            self.mention(var, vec![]);
            self.variable(var)
        };
        vars.into_iter().map(mention).collect()
    }

    /// Code that is not even looked into.
    pub fn blind(&mut self, what: &'static str, range: &Range<usize>) -> Term {
        let inside = self.named_in(&self.words_in(range));
        self.opaque(what, inside, Type::Other)
    }

    /// A statement that is not looked into, and may or may not declare any of `names`.
    pub fn unread(&mut self, range: Range<usize>, what: &'static str, names: &[String]) -> Stmt {
        self.site(range.clone(), |this| {
            let first_mention = this.lowered.mentions.len();
            let inside = this.named_in(names);
            let whole = this.opaque(what, inside, Type::Other);
            let mut vars = vec![this.hidden_variable(whole)];
            let file = &this.items.files[this.context.file];
            let mut seen = std::collections::HashSet::new();
            for token in &file.tokens[file.token_at(range.start)..file.token_at(range.end)] {
                let super::source::LexemeKind::Word(name) = &token.kind else {
                    continue;
                };
                let Some(old) = this
                    .look_up(name)
                    .filter(|_| name != "self" && seen.insert(name))
                else {
                    continue;
                };
                // Later code may still mean the old one.
                this.lowered.program.variables[old.0].used_unseen = true;
                let value = this.opaque(what, vec![], Type::Other);
                let ty = this.inference.variable(token, Kind::Guess);
                let var = this.new_variable(name.to_owned(), ty, Some(value.expr));
                this.lowered.program.variables[var.0].used_unseen = true;
                let old = &this.lowered.locals[old.0];
                this.lowered.locals[var.0] = super::Local {
                    is_view: this.lowered.locals[var.0].is_view,
                    name: old.name,
                    mutable: old.mutable,
                    unique: old.unique,
                    unset: old.unset,
                    loans: old.loans.clone(),
                    ..Default::default()
                };
                if names.iter().any(|it| it == "let") {
                    this.lend(var, first_mention);
                }
                vars.push(var);
            }
            this.open_scopes(&vars);
            (StmtKind::Declare(vars), None)
        })
    }

    /// A loop of `body`, which runs an unknown number of times, or at unknown times.
    pub fn repeated(
        &mut self,
        what: &'static str,
        head: Vec<Term>,
        body: impl FnOnce(&mut Self) -> Vec<Stmt>,
    ) -> Term {
        let test = Some(self.opaque(what, head, BOOL).expr);
        self.valued(|this, stmts| {
            stmts.push(this.synthetic(|this| {
                let body = this.scoped(body);
                StmtKind::Loop(Box::new(Loop {
                    init: None,
                    test,
                    tests_first: true,
                    body,
                    step: None,
                }))
            }));
            (UNIT, None)
        })
    }

    /// Declares the names in a pattern, which may borrow what was mentioned from `first_mention` on.
    pub fn unknown_names(
        &mut self,
        pattern: &syn::Pat,
        inside: Vec<Term>,
        first_mention: usize,
    ) -> Stmt {
        self.synthetic(|this| {
            let vars = this.bind_unknown(pattern, inside);
            vars.iter().for_each(|&var| this.lend(var, first_mention));
            this.open_scopes(&vars);
            StmtKind::Declare(vars)
        })
    }

    pub fn closure(&mut self, closure: &syn::ExprClosure) -> Term {
        let (result, outer) = (self.result.take(), self.names.clone());
        let first_mention = self.lowered.mentions.len();
        let calls = self.repeated("a closure", vec![], |this| {
            let inputs = closure.inputs.iter();
            let mut stmts =
                Vec::from_iter(inputs.map(|it| this.unknown_names(it, vec![], first_mention)));
            stmts.push(this.synthetic(|this| {
                let body = this.in_place(&closure.body);
                this.inference.escape(&body.ty);
                super::stmt::statement(body.expr)
            }));
            stmts
        });
        self.result = result;
        // What it captures may change at any later time.
        let mentioned: Vec<_> = self.lowered.mentions[first_mention..]
            .iter()
            .map(|it| it.path.var)
            .collect();
        let captured = outer.iter().filter(|(_, var)| mentioned.contains(var));
        for (_, var) in captured.clone() {
            self.lowered.locals[var.0].captured = true;
        }
        let mut inside: Vec<_> = captured.map(|&(_, var)| self.variable(var)).collect();
        inside.iter_mut().for_each(|term| term.ty = Type::Other);
        inside.push(calls);
        self.opaque("a closure", inside, Type::Other)
    }

    pub fn standard_macro(&self, call: &syn::Macro) -> Option<Standard> {
        let name = call.path.get_ident()?.to_string();
        let imported =
            self.items
                .declared(&name, super::items::Namespace::Types, self.context.scope);
        if self.items.macro_names.contains(&format!("{name}!")) || imported.is_some() {
            return None;
        }
        Some(match &*name {
            "print" | "println" | "eprint" | "eprintln" | "format" | "write" | "writeln" => {
                Standard::Formats
            }
            "vec" => Standard::Collects,
            "assert" | "assert_eq" | "assert_ne" => Standard::Asserts,
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => Standard::Asserts,
            "panic" | "unreachable" | "todo" | "unimplemented" => Standard::Panics,
            _ => return None,
        })
    }

    pub fn macro_arguments(&mut self, call: &syn::Macro) -> Option<Rc<[syn::Expr]>> {
        let parse = || {
            let list =
                call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated);
            Some(list.ok()?.into_iter().collect())
        };
        self.memory
            .arguments
            .entry(address_of(call))
            .or_insert_with(parse)
            .clone()
    }

    pub fn invocation(&mut self, call: &syn::Macro) -> Term {
        let range = range_of(call);
        let (Some(kind), Some(arguments)) = (self.standard_macro(call), self.macro_arguments(call))
        else {
            return self.blind("a macro", &range);
        };
        match kind {
            Standard::Asserts => self.assertion(call, &arguments),
            Standard::Panics => {
                let inside = self.formatted(&arguments);
                self.giving_up("panic!", vec![inside])
            }
            Standard::Formats => self.formatted(&arguments),
            Standard::Collects => {
                let inside = arguments.iter().map(|it| self.expr(it)).collect();
                self.opaque("`vec!`", inside, Type::Other)
            }
        }
    }

    /// Formatting decides no type, so nothing escapes.
    fn formatted(&mut self, arguments: &[syn::Expr]) -> Term {
        let mut inside = Vec::new();
        for argument in arguments {
            match argument {
                syn::Expr::Lit(_) => {
                    inside.extend(self.named_in(&self.words_in(&range_of(argument))))
                }
                syn::Expr::Assign(named) => inside.push(self.expr(&named.right)),
                _ => inside.push(self.expr(argument)),
            }
        }
        inside.iter_mut().for_each(|term| term.ty = Type::Other);
        self.opaque("formatting", inside, Type::Other)
    }

    /// The test is part of a region, but never one itself, since a failure shows its text.
    fn assertion(&mut self, call: &syn::Macro, arguments: &[syn::Expr]) -> Term {
        let name = call
            .path
            .get_ident()
            .map(ToString::to_string)
            .unwrap_or_default();
        let sign = [("_eq", "=="), ("_ne", "!=")]
            .into_iter()
            .find(|it| name.ends_with(it.0));
        let tested = 1 + usize::from(sign.is_some());
        if arguments.len() < tested {
            return self.blind("a macro", &range_of(call));
        }
        let first_site = self.lowered.positions.len();
        let mut test = self.expr(&arguments[0]);
        if let Some((_, sign)) = sign {
            let other = self.expr(&arguments[1]);
            test = self.compared(sign, test, other);
        } else {
            self.lowered.sites.split_off(&first_site);
        }
        let test = self.coerced(test, &BOOL);
        let passes = self.valued(|_, _| (UNIT, None));
        let fails = self.valued(|this, stmts| {
            stmts.push(this.synthetic(|this| {
                let message = this.formatted(&arguments[tested..]);
                StmtKind::Expr(this.giving_up("assert!", vec![message]).expr)
            }));
            (Type::Never, None)
        });
        // A debug assertion may not run, so it must not change anything.
        match name.starts_with("debug") && !arguments.iter().all(|it| self.is_pure(it)) {
            true => self.opaque("a debug assertion", vec![test, fails], UNIT),
            false => self.choose(test, passes, fails, UNIT),
        }
    }
}
