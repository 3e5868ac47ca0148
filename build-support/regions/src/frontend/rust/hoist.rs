//! Takes the image expressions that a statement starts with out of it, so that they fuse with the
//! statements before even if the rest cannot be followed, as in `writer.write(&a.sub(&b))?`.
//!
//! The user's text changes only if a region ends between such an expression and its statement.

use syn::Expr;
use syn::visit::{self, Visit};

use super::image::{is_operation, writes_receiver};
use super::infer::Type;
use super::items::Items;
use super::macros::Standard;
use super::path::field_path;
use super::term::{address_of, range_of};
use super::{Lowerer, SiteKind};
use crate::ir::{Stmt, StmtKind};

/// Methods that are no operations, and are taken to change nothing.
const READERS: &str = "dimensions height into len max min mirrored unwrap_or view width";

fn is_operation_call(call: &syn::ExprMethodCall) -> bool {
    is_operation(&call.method.to_string(), call.args.len())
}

/// Whether it is an operation that gives an image or a measure.
fn is_computation(call: &syn::ExprMethodCall) -> bool {
    is_operation_call(call) && !writes_receiver(&call.method.to_string())
}

/// Looks for what may change a variable or leave.
struct Effects<'l> {
    items: &'l Items<'l>,
    found: bool,
}

impl Visit<'_> for Effects<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        use Expr::{Array, Cast, Field, Index, Lit, Paren, Path, Repeat, Tuple, Unary};
        self.found |= match expr {
            Expr::Binary(it) => super::operator::assigns(&it.op),
            Expr::Reference(it) => it.mutability.is_some(),
            Expr::MethodCall(it) => {
                let reads = is_computation(it) || READERS.split(' ').any(|name| it.method == name);
                !reads || self.items.may_change_receiver(&it.method.to_string())
            }
            Array(_) | Cast(_) | Field(_) | Index(_) | Lit(_) => false,
            Paren(_) | Path(_) | Repeat(_) | Tuple(_) | Unary(_) => false,
            _ => true,
        };
        visit::visit_expr(self, expr);
    }
}

/// A variable, a field or a constant, perhaps borrowed, or a literal.
fn is_trivial(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Reference(it) => field_path(&it.expr).is_some(),
        _ => false,
    }
}

struct Hoister<'l, 'a, 's> {
    lowerer: &'l mut Lowerer<'a>,
    /// Where the statement starts.
    before: usize,
    stmts: &'s mut Vec<Stmt>,
    /// A variable has been read, so nothing that may change it can be moved in front of that.
    has_read: bool,
    rest: Rest,
}

/// What a statement does after the chain of methods at hand, while its temporaries last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rest {
    Nothing,
    Calls,
    /// Those of a `match`.
    Arms,
}

impl<'a> Lowerer<'a> {
    pub fn is_pure(&self, expr: &Expr) -> bool {
        let mut effects = Effects {
            items: self.items,
            found: false,
        };
        effects.visit_expr(expr);
        !effects.found
    }

    /// Whether naming or borrowing a field may go through a `Deref`, which can have effects.
    fn may_run_deref(&mut self, expr: &Expr) -> bool {
        if let Expr::Reference(it) = expr {
            return self.may_run_deref(&it.expr);
        }
        let Some((name, fields)) = field_path(expr) else {
            return false;
        };
        let var = self.look_up(&name);
        let mut ty = var.map_or(Type::Other, |it| self.variable_types[it.0].clone());
        fields.iter().any(|field| {
            while let Type::Ref(inner, _) = self.inference.shallow(&ty) {
                ty = *inner;
            }
            let holder = self.inference.shallow(&ty);
            let fields = self.unclaimed(|this| this.fields(&holder));
            let found = fields.into_iter().find(|it| it.0 == *field);
            found.map(|it| ty = it.1).is_none()
        })
    }

    /// Whether this is a variable or a static, or a field of one. A constant is a new temporary.
    fn is_lasting(&self, expr: &Expr) -> bool {
        let lasts = |name: &str| self.look_up(name).is_some() || self.items.statics.contains(name);
        field_path(expr).is_some_and(|(name, _)| lasts(&name))
    }

    /// Whether a value that this makes borrows no temporary, and so can be given to a `let`.
    fn has_no_temporaries(&self, expr: &Expr) -> bool {
        let is_operand = |it: &Expr| match it {
            Expr::Binary(_) | Expr::Unary(_) | Expr::Field(_) => true,
            Expr::Cast(it) => !matches!(*it.expr, Expr::Reference(_)),
            Expr::MethodCall(it) => it.method == "width" || it.method == "height",
            Expr::Reference(it) => self.is_lasting(&it.expr),
            _ => is_trivial(it),
        };
        match expr {
            Expr::Try(it) => field_path(&it.expr).is_some() || self.has_no_temporaries(&it.expr),
            Expr::Call(it) => it.args.iter().all(is_operand),
            Expr::MethodCall(it) => {
                let takes_self = it.method == "unwrap" || it.method == "expect";
                let receiver = self.is_lasting(&it.receiver)
                    || (takes_self && self.has_no_temporaries(&it.receiver));
                receiver && it.args.iter().all(is_operand)
            }
            _ => false,
        }
    }

    /// For the statement that starts at `before`, unless nothing can be put in front of it.
    fn hoister<'s>(
        &mut self,
        before: usize,
        stmts: &'s mut Vec<Stmt>,
    ) -> Option<Hoister<'_, 'a, 's>> {
        (self.quoting == 0 && !self.has_attribute(before)).then_some(Hoister {
            lowerer: self,
            before,
            stmts,
            has_read: false,
            rest: Rest::Nothing,
        })
    }

    pub fn hoist(&mut self, expr: &Expr, before: usize, stmts: &mut Vec<Stmt>) {
        if let Some(mut hoister) = self.hoister(before, stmts) {
            hoister.inside(expr, false);
        }
    }

    pub fn hoist_from_macro(&mut self, call: &syn::Macro, before: usize, stmts: &mut Vec<Stmt>) {
        if let Some(mut hoister) = self.hoister(before, stmts) {
            hoister.rest = Rest::Calls;
            hoister.arguments_of(call);
        }
    }
}

impl Hoister<'_, '_, '_> {
    /// Goes through an operand. Tells whether nothing of it is left to run. `is_argument` is set
    /// where a borrowed temporary would end with the statement.
    fn operand(&mut self, expr: &Expr, is_argument: bool) -> bool {
        if self.lowerer.has_attribute(range_of(expr).start) {
            return false;
        }
        if is_trivial(expr) || field_path(expr).is_some() {
            self.has_read |= !matches!(expr, Expr::Lit(_) | Expr::Reference(_));
            return !self.lowerer.may_run_deref(expr);
        }
        let is_value = matches!(expr, Expr::MethodCall(it) if is_computation(it));
        let may_move = !self.has_read || self.lowerer.is_pure(expr);
        if self.lowerer.is_image_call(expr)
            && may_move
            && (is_value || self.lowerer.gives_plain_value(expr))
        {
            self.prepare(expr);
            if self.rest == Rest::Nothing || !self.lowerer.may_make_guard(expr) {
                self.take(expr);
                return true;
            }
        }
        self.inside(expr, is_argument)
    }

    /// Takes out the parts of a chain of methods that would keep it from being followed.
    fn prepare(&mut self, chain: &Expr) {
        self.root(chain);
        if self.lowerer.is_image_call(chain) && self.lowerer.is_pure(chain) {
            self.unfollowed_arguments(chain);
        }
    }

    /// Windows and the values of options. They have no effects, so they may be made earlier.
    fn unfollowed_arguments(&mut self, expr: &Expr) {
        match expr {
            _ if self.lowerer.hoisted.contains_key(&address_of(expr)) => {}
            Expr::Reference(it) => self.unfollowed_arguments(&it.expr),
            Expr::MethodCall(it) if is_operation_call(it) => {
                let operands = std::iter::once(&*it.receiver).chain(&it.args);
                operands.for_each(|operand| self.unfollowed_arguments(operand));
            }
            Expr::MethodCall(it) if it.method == "view" || it.method == "unwrap_or" => {
                let name = it.method.to_string();
                let has_rival = self.lowerer.items.may_have_method(&name, it.args.len());
                let may_stay_unproved = self.rest != Rest::Nothing
                    && !self.lowerer.is_copyable
                    && self.lowerer.may_make_guard(expr);
                if !has_rival && !may_stay_unproved && self.lowerer.has_no_temporaries(expr) {
                    self.take_if_quiet(expr);
                }
            }
            _ => {}
        }
    }

    /// Takes out what a chain of methods starts from, if that is a call that is not followed.
    fn root(&mut self, chain: &Expr) {
        let Expr::MethodCall(call) = chain else {
            return;
        };
        let receiver = &*call.receiver;
        if matches!(receiver, Expr::MethodCall(it) if is_operation_call(it)) {
            self.root(receiver);
        } else if is_operation_call(call)
            && !self.lowerer.hoisted.contains_key(&address_of(receiver))
            && self.lowerer.has_no_temporaries(receiver)
            && !self.has_read
            && !self.must_outlast_chain(receiver)
        {
            self.take_if_quiet(receiver);
        }
    }

    /// Takes out a value of any type. Where its end could be noticed, rustc is asked if it can.
    fn take_if_quiet(&mut self, value: &Expr) {
        let is_unsure = self.rest != Rest::Nothing && self.lowerer.may_make_guard(value);
        self.take(value);
        if is_unsure {
            self.lowerer.claim_quiet(value);
        }
    }

    /// A value that is taken out ends with its chain of methods, and not with its statement. That
    /// can be noticed if it holds a lock.
    fn must_outlast_chain(&mut self, value: &Expr) -> bool {
        match self.rest {
            Rest::Nothing => false,
            Rest::Calls if self.lowerer.is_copyable => self.lowerer.seems_to_make_guard(value),
            Rest::Calls => self.lowerer.may_make_guard(value),
            Rest::Arms => true,
        }
    }

    fn all<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>, is_argument: bool) -> bool {
        operands
            .into_iter()
            .all(|operand| self.operand(operand, is_argument))
    }

    fn arguments_of(&mut self, call: &syn::Macro) {
        if self.lowerer.standard_macro(call) == Some(Standard::Formats)
            && let Some(arguments) = self.lowerer.macro_arguments(call)
        {
            self.all(&*arguments, true);
        }
    }

    /// As `operand`, but this one stays where it is.
    fn inside(&mut self, expr: &Expr, is_argument: bool) -> bool {
        let only_passes_on = match expr {
            Expr::Assign(it) => field_path(&it.left).is_some(),
            Expr::MethodCall(it) => is_operation_call(it),
            Expr::Call(it) => field_path(&it.func).is_some_and(|it| it.0 == "Ok" || it.0 == "Some"),
            _ => matches!(expr, Expr::Paren(_) | Expr::Return(_) | Expr::Reference(_)),
        };
        if !only_passes_on {
            self.rest = self.rest.max(Rest::Calls);
        }
        match expr {
            Expr::Paren(it) => return self.operand(&it.expr, is_argument),
            Expr::Reference(it) if is_argument => return self.operand(&it.expr, true),
            Expr::Tuple(it) => return self.all(&it.elems, is_argument),
            Expr::Array(it) => return self.all(&it.elems, is_argument),
            Expr::Struct(it) if it.fields.iter().all(|field| field.attrs.is_empty()) => {
                self.all(it.fields.iter().map(|field| &field.expr), is_argument)
            }
            Expr::Call(it) => is_trivial(&it.func) && self.all(&it.args, true),
            Expr::MethodCall(it) if is_operation_call(it) && it.method != "copy_from" => {
                self.prepare(expr);
                false
            }
            Expr::MethodCall(it) => {
                self.prepare(expr);
                let is_taken = self
                    .lowerer
                    .hoisted
                    .contains_key(&address_of(&*it.receiver));
                (is_taken || self.operand(&it.receiver, true)) && self.all(&it.args, true)
            }
            Expr::Binary(it) if super::operator::assigns(&it.op) => {
                is_trivial(&it.left)
                    && self.lowerer.is_pure(&it.right)
                    && self.operand(&it.right, true)
            }
            Expr::Binary(it) if matches!(it.op, syn::BinOp::And(_) | syn::BinOp::Or(_)) => {
                self.operand(&it.left, true)
            }
            Expr::Binary(it) => self.all([&*it.left, &it.right], true),
            Expr::Assign(it) => self.operand(&it.right, true),
            Expr::Cast(it) => self.operand(&it.expr, true),
            Expr::Field(it) => self.operand(&it.base, is_argument),
            Expr::Try(it) => self.operand(&it.expr, true),
            Expr::If(it) => self.operand(&it.cond, true),
            Expr::Match(it) => {
                self.rest = Rest::Arms;
                self.operand(&it.expr, true)
            }
            Expr::Return(syn::ExprReturn {
                expr: Some(value), ..
            }) => self.operand(value, true),
            Expr::Break(syn::ExprBreak {
                expr: Some(value), ..
            }) => self.operand(value, true),
            Expr::Macro(it) => {
                self.arguments_of(&it.mac);
                false
            }
            _ => false,
        };
        false
    }

    /// Gives the expression a statement of its own.
    fn take(&mut self, expr: &Expr) {
        let before = self.before;
        let mut taken = None;
        self.stmts.push(self.lowerer.site(range_of(expr), |this| {
            let first_mention = this.lowered.mentions.len();
            let value = this.whole_expr(expr);
            let var = this.named_variable(this.next_name(), expr, value);
            this.lend(var, first_mention);
            this.lowered.locals[var.0].mutable = true;
            this.open_scopes(&[var]);
            taken = Some(var);
            (
                StmtKind::Declare(vec![var]),
                Some(SiteKind::Hoisted { var, before }),
            )
        }));
        self.lowerer
            .hoisted
            .extend(taken.map(|var| (address_of(expr), var)));
    }
}
