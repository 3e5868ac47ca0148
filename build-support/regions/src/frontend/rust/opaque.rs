//! Code that is not followed. It keeps every variable that it names, and the regions inside it.

use std::ops::Range;

use super::infer::{BOOL, Kind, Type, UNIT};
use super::source::LexemeKind;
use super::term::Term;
use super::{Local, Lowerer};
use crate::ir::{Callee, ExprKind, Loop, Returns, Stmt, StmtKind, VarId};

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
        let words = self.file().words(range).flat_map(|word| {
            let captures = word.ends_with(['"', '#']) && word.contains('{');
            let parts = word.split(move |c: char| captures && !c.is_alphanumeric() && c != '_');
            parts.map(str::to_owned)
        });
        words.collect()
    }

    pub fn named_in(&mut self, words: &[String]) -> Vec<Term> {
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

    /// Variables that take the places of those that some text names, which it may declare anew.
    pub fn redeclared(&mut self, what: &'static str, range: &Range<usize>) -> Vec<VarId> {
        let (file, mut replaced, mut vars) = (self.file(), Vec::new(), Vec::new());
        for token in &file.tokens[file.token_at(range.start)..file.token_at(range.end)] {
            let LexemeKind::Word(name) = &token.kind else {
                continue;
            };
            let is_new = |old: &VarId| name != "self" && !replaced.contains(old);
            let Some(old) = self.look_up(name).filter(is_new) else {
                continue;
            };
            let value = self.opaque(what, vec![], Type::Other);
            let ty = self.inference.variable(token, Kind::Guess);
            let var = self.new_variable(name.to_owned(), ty, Some(value.expr));
            // Later code may mean either.
            for either in [old, var] {
                self.lowered.program.variables[either.0].used_unseen = true;
            }
            let locals = &mut self.lowered.locals;
            locals[var.0] = Local {
                is_guess: true,
                is_view: locals[var.0].is_view,
                loans: locals[old.0].loans.clone(),
                frozen: false,
                part_of: None,
                events: vec![],
                ..locals[old.0]
            };
            replaced.push(old);
            vars.push(var);
        }
        vars
    }

    /// A statement that is not looked into, and may or may not declare the names in it.
    pub fn unread(&mut self, stmt: &syn::Stmt, range: Range<usize>, what: &'static str) -> Stmt {
        self.site(range.clone(), |this| {
            let first_mention = this.lowered.mentions.len();
            let whole = match stmt {
                syn::Stmt::Item(_) => this.opaque(what, vec![], Type::Other),
                syn::Stmt::Macro(it) => this.unread_macro(&it.mac),
                _ => this.blind(what, &range),
            };
            if matches!(stmt, syn::Stmt::Macro(it) if this.may_reach_variables(&it.mac)) {
                // Any name may now mean another variable, whose value has to be read.
                this.closures.clear();
                for (_, var) in &this.names {
                    this.lowered.program.variables[var.0].constant = false;
                }
            }
            let mut vars = vec![this.hidden_variable(whole)];
            if !matches!(stmt, syn::Stmt::Item(_)) {
                vars.extend(this.redeclared(what, &range));
            }
            if let syn::Stmt::Local(local) = stmt {
                for var in this.bind_unknown(&local.pat, vec![]) {
                    if this.look_up(&this.lowered.program[var].name).is_none() {
                        this.lowered.locals[var.0].unset = local.init.is_none();
                        vars.push(var);
                    }
                }
            }
            if this.file().has_word(&range, "let") {
                vars.iter().for_each(|&var| this.lend(var, first_mention));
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
            this.introduce(&vars, first_mention);
            StmtKind::Declare(vars)
        })
    }
}
