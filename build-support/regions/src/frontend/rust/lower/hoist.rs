//! Hoists the image expressions that a statement starts with into statements of their own. They
//! then fuse with earlier statements even if the rest is opaque, as in `writer.write(&a.sub(&b))?`.
//!
//! The user's text changes only if a region ends between such an expression and its statement.

use syn::Expr;
use syn::visit::{self, Visit};

use super::Lowerer;
use super::macros::StandardMacro;
use crate::frontend::rust::SiteKind;
use crate::frontend::rust::image::{is_one_of, is_operation, library, writes_receiver};
use crate::frontend::rust::items::Items;
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::syntax::{field_path, range_of};
use crate::frontend::rust::types::{RustType, arithmetic};
use crate::ir::StmtKind;
use crate::library::ApiMethod::{Dimensions, Height, Mirror, Width, Window};
use crate::library::Role;

/// Whether it is a method that is no operation, and is taken to change nothing.
fn only_reads(call: &syn::ExprMethodCall) -> bool {
    let name = &*call.method.to_string();
    matches!(name, "into" | "len" | "max" | "min" | "unwrap_or")
        || is_one_of(name, &[Dimensions, Height, Mirror, Width, Window])
}

/// Whether it is an operation that writes another image into its receiver.
fn is_copy(call: &syn::ExprMethodCall) -> bool {
    let method = library().method(&call.method.to_string());
    method.is_some_and(|it| it.writes_receiver() && it.method_parameters().contains(&Role::Input))
}

fn is_operation_call(call: &syn::ExprMethodCall) -> bool {
    is_operation(&call.method.to_string(), call.args.len())
}

/// Whether it is an operation that gives an image or a measure.
fn is_computation(call: &syn::ExprMethodCall) -> bool {
    is_operation_call(call) && !writes_receiver(&call.method.to_string())
}

fn assigns(operator: &syn::BinOp) -> bool {
    arithmetic(operator).is_some_and(|it| it.1)
}

/// Looks for code that may change a variable or jump.
struct EffectSearch<'l> {
    items: &'l Items<'l>,
    found: bool,
}

impl Visit<'_> for EffectSearch<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        use Expr::{Array, Cast, Field, Index, Lit, Paren, Path, Repeat, Tuple, Unary};
        self.found |= match expr {
            Expr::Binary(it) => assigns(&it.op),
            Expr::Reference(it) => it.mutability.is_some(),
            Expr::MethodCall(it) => {
                let reads = is_computation(it) || only_reads(it);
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

fn unborrowed(expr: &Expr) -> &Expr {
    match expr {
        Expr::Reference(it) => &it.expr,
        _ => expr,
    }
}

/// The receiver and the arguments of a call.
fn operands(call: &Expr) -> impl Iterator<Item = &Expr> {
    let (receiver, arguments) = match call {
        Expr::Call(it) => (None, Some(&it.args)),
        Expr::MethodCall(it) => (Some(&*it.receiver), Some(&it.args)),
        _ => (None, None),
    };
    receiver.into_iter().chain(arguments.into_iter().flatten())
}

struct Hoister<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    /// Where the statement starts.
    before: usize,
    /// A variable has been read, so nothing that may change it can be moved in front of that.
    has_read: bool,
    rest: Remainder,
}

/// What a statement still does after the current chain of methods, while its temporaries are alive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remainder {
    Nothing,
    Calls,
    /// It runs the arms of a `match`.
    Arms,
}

impl Lowerer<'_> {
    pub fn is_pure(&self, expr: &Expr) -> bool {
        let mut effects = EffectSearch {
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
        let var = self.variables.look_up(&name);
        let mut ty = var.map_or(RustType::Other, |it| self.variables.ty(it).clone());
        fields.iter().any(|field| {
            while let RustType::Ref(inner, _) = self.inference.shallow(&ty) {
                ty = *inner;
            }
            let holder = self.inference.shallow(&ty);
            let fields = self.types().without_claims(|this| this.fields(&holder));
            let found = fields.into_iter().find(|it| it.name == *field);
            found.map(|it| ty = it.ty).is_none()
        })
    }

    /// Whether this is a variable or a static, or a field of one. A constant is a new temporary.
    fn is_lasting(&self, expr: &Expr) -> bool {
        let lasts = |name: &str| {
            self.variables.look_up(name).is_some() || self.items.statics.contains(name)
        };
        field_path(expr).is_some_and(|(name, _)| lasts(&name))
    }

    /// Whether a value that this makes borrows no temporary, and so can be given to a `let`.
    fn has_no_temporaries(&self, expr: &Expr) -> bool {
        let is_operand = |it: &Expr| match it {
            Expr::Binary(_) | Expr::Unary(_) | Expr::Field(_) => true,
            Expr::Cast(it) => !matches!(*it.expr, Expr::Reference(_)),
            Expr::MethodCall(it) if it.method == "clone" => self.is_lasting(&it.receiver),
            Expr::MethodCall(it) => is_one_of(&it.method.to_string(), &[Width, Height]),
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

    /// Hoists what it can out of `expr`, which is that of the statement that starts at `before`.
    pub fn hoist(&mut self, expr: &Expr, before: usize) {
        if let Some(mut hoister) = Hoister::new(self, before, Remainder::Nothing) {
            hoister.inside(expr, false);
        }
    }

    pub fn hoist_from_macro(&mut self, call: &syn::Macro, before: usize) {
        if let Some(mut hoister) = Hoister::new(self, before, Remainder::Calls) {
            hoister.arguments_of(call);
        }
    }
}

impl<'l, 'a> Hoister<'l, 'a> {
    /// Returns `None` if no code can be put in front of the statement.
    fn new(lowerer: &'l mut Lowerer<'a>, before: usize, rest: Remainder) -> Option<Self> {
        let has_room = !lowerer.env.is_inlined() && !lowerer.env.file().has_attribute_at(before);
        has_room.then_some(Hoister {
            lowerer,
            before,
            has_read: false,
            rest,
        })
    }

    fn is_hoisted(&self, expr: &Expr) -> bool {
        self.lowerer.variables.hoisted(expr).is_some()
    }

    /// Whether hoisting the expression may drop a temporary noticeably earlier.
    fn may_drop_early(&mut self, expr: &Expr) -> bool {
        self.rest != Remainder::Nothing && self.lowerer.may_make_guard(expr)
    }

    /// Hoists an operand, or parts of it. Returns whether nothing of it is left to run, so that
    /// later operands may be hoisted too. `is_argument` is set where a borrowed temporary would be
    /// dropped with the statement.
    fn operand(&mut self, expr: &Expr, is_argument: bool) -> bool {
        if self
            .lowerer
            .env
            .file()
            .has_attribute_at(range_of(expr).start)
        {
            return false;
        }
        if self.is_hoisted(expr) {
            return true;
        }
        if is_trivial(expr) || field_path(expr).is_some() {
            self.has_read |= !matches!(expr, Expr::Lit(_) | Expr::Reference(_));
            return !self.lowerer.may_run_deref(expr);
        }
        let is_value = matches!(expr, Expr::MethodCall(it) if is_computation(it));
        let may_move = !self.has_read || self.lowerer.is_pure(expr);
        if self.lowerer.hints.has(expr, Hint::ImageCall)
            && may_move
            && (is_value || self.lowerer.hints.has(expr, Hint::PlainResult))
        {
            self.prepare(expr);
            if !self.may_drop_early(expr) {
                self.take(expr, false);
                return true;
            }
        }
        self.inside(expr, is_argument)
    }

    /// Hoists the opaque parts of a chain of methods, so that the rest of the chain can be a
    /// region.
    fn prepare(&mut self, chain: &Expr) {
        if self.is_buffer_call(chain) {
            self.buffer_operands(chain);
            return;
        }
        self.root(chain);
        if self.lowerer.hints.has(chain, Hint::ImageCall) && self.lowerer.is_pure(chain) {
            self.opaque_arguments(chain);
        }
    }

    fn is_buffer_call(&self, expr: &Expr) -> bool {
        self.lowerer.hints.has(expr, Hint::BufferCall)
    }

    /// Whether an operand of a call of `image` or `imageproc` has code that may be opaque.
    fn may_be_opaque(&self, operand: &Expr) -> bool {
        let (lowerer, value) = (&self.lowerer, unborrowed(operand));
        match value {
            _ if self.is_hoisted(value) => false,
            _ if self.is_buffer_call(value) => operands(value).any(|it| self.may_be_opaque(it)),
            _ if lowerer.hints.has(operand, Hint::PlainArgument) => {
                !lowerer.is_pure(value) || lowerer.env.has_word(value, "unwrap_or")
            }
            _ => lowerer.has_no_temporaries(value),
        }
    }

    /// Hoists the operands of such a call up to the last that may be opaque, so that the call itself
    /// can be in a region. Returns whether it got so far.
    fn buffer_operands(&mut self, call: &Expr) -> bool {
        let all = Vec::from_iter(operands(call));
        let count = all
            .iter()
            .rposition(|it| self.may_be_opaque(it))
            .map_or(0, |last| last + 1);
        all[..count].iter().all(|&operand| {
            let value = unborrowed(operand);
            if self.is_hoisted(value) || is_trivial(operand) {
                let variable =
                    field_path(operand).and_then(|it| self.lowerer.variables.look_up(&it.0));
                self.has_read |= variable.is_some_and(|it| self.lowerer.borrows[it].mutable);
                return !self.lowerer.may_run_deref(operand);
            }
            let can_be_kept = match self.is_buffer_call(value) {
                true => self.buffer_operands(value),
                false => {
                    self.lowerer.hints.has(operand, Hint::PlainArgument)
                        || self.lowerer.has_no_temporaries(value)
                }
            };
            let can_move = can_be_kept && !self.has_read && !self.may_drop_early(value);
            can_move.then(|| self.take(value, false)).is_some()
        })
    }

    /// Hoists windows and calls of `unwrap_or`. They have no effects, so they may run earlier.
    fn opaque_arguments(&mut self, expr: &Expr) {
        match expr {
            _ if self.is_hoisted(expr) => {}
            Expr::Reference(it) => self.opaque_arguments(&it.expr),
            Expr::MethodCall(it) if is_operation_call(it) => {
                let operands = std::iter::once(&*it.receiver).chain(&it.args);
                operands.for_each(|operand| self.opaque_arguments(operand));
            }
            Expr::MethodCall(it)
                if is_one_of(&it.method.to_string(), &[Window]) || it.method == "unwrap_or" =>
            {
                let name = it.method.to_string();
                let is_ambiguous = self.lowerer.items.may_have_method(&name, it.args.len());
                let needs_proof = self.may_drop_early(expr);
                let can_be_proved = !needs_proof || self.lowerer.env.is_copyable();
                if !is_ambiguous && can_be_proved && self.lowerer.has_no_temporaries(expr) {
                    self.take(expr, needs_proof);
                }
            }
            _ => {}
        }
    }

    /// Hoists the start of a chain of methods, if that is an opaque call.
    fn root(&mut self, chain: &Expr) {
        let Expr::MethodCall(call) = chain else {
            return;
        };
        let receiver = &*call.receiver;
        if matches!(receiver, Expr::MethodCall(it) if is_operation_call(it)) {
            self.root(receiver);
        } else if is_operation_call(call)
            && !self.is_hoisted(receiver)
            && self.lowerer.has_no_temporaries(receiver)
            && !self.has_read
            && !self.must_outlast_chain(receiver)
        {
            let needs_proof = self.may_drop_early(receiver);
            self.take(receiver, needs_proof);
        }
    }

    /// A hoisted value is dropped with its chain of methods, and not with its statement. Returns
    /// whether that could be noticed, as it could for a lock's guard.
    fn must_outlast_chain(&mut self, value: &Expr) -> bool {
        match self.rest {
            Remainder::Nothing => false,
            Remainder::Calls if self.lowerer.env.is_copyable() => {
                self.lowerer.seems_to_make_guard(value)
            }
            Remainder::Calls => self.lowerer.may_make_guard(value),
            Remainder::Arms => true,
        }
    }

    fn all<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>, is_argument: bool) -> bool {
        operands
            .into_iter()
            .all(|operand| self.operand(operand, is_argument))
    }

    fn arguments_of(&mut self, call: &syn::Macro) {
        if self.lowerer.standard_macro(call) == Some(StandardMacro::Formats)
            && let Some(arguments) = self.lowerer.hints.macro_arguments(call)
        {
            self.all(&*arguments, true);
        }
    }

    /// As `operand`, but only the expression's own operands are hoisted.
    fn inside(&mut self, expr: &Expr, is_argument: bool) -> bool {
        let only_passes_on = match expr {
            _ if self.is_buffer_call(expr) => true,
            Expr::Assign(it) => field_path(&it.left).is_some(),
            Expr::MethodCall(it) => is_operation_call(it),
            Expr::Call(it) => field_path(&it.func).is_some_and(|it| it.0 == "Ok" || it.0 == "Some"),
            _ => matches!(expr, Expr::Paren(_) | Expr::Return(_) | Expr::Reference(_)),
        };
        if !only_passes_on {
            self.rest = self.rest.max(Remainder::Calls);
        }
        match expr {
            Expr::Paren(it) => return self.operand(&it.expr, is_argument),
            Expr::Reference(it) if is_argument => return self.operand(&it.expr, true),
            Expr::Tuple(it) => return self.all(&it.elems, is_argument),
            Expr::Array(it) => return self.all(&it.elems, is_argument),
            Expr::Struct(it) if it.fields.iter().all(|field| field.attrs.is_empty()) => {
                self.all(it.fields.iter().map(|field| &field.expr), is_argument)
            }
            _ if self.is_buffer_call(expr) => {
                self.prepare(expr);
                self.all(operands(expr), true)
            }
            Expr::Call(it) => is_trivial(&it.func) && self.all(&it.args, true),
            Expr::MethodCall(it) if is_operation_call(it) && !is_copy(it) => {
                self.prepare(expr);
                false
            }
            Expr::MethodCall(it) => {
                self.prepare(expr);
                let is_taken = self.is_hoisted(&it.receiver);
                (is_taken || self.operand(&it.receiver, true)) && self.all(&it.args, true)
            }
            Expr::Binary(it) if assigns(&it.op) => {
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
                self.rest = Remainder::Arms;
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

    /// Gives the expression a statement of its own. With `needs_proof`, rustc is asked whether its
    /// value can be dropped before the rest of the original statement runs.
    fn take(&mut self, expr: &Expr, needs_proof: bool) {
        let before = self.before;
        self.lowerer.at(range_of(expr), |this| {
            let (start, first_use) = (this.points.start(), this.borrows.use_count());
            let (value, name) = (this.whole_expr(expr), this.variables.fresh_name());
            let var = this.ir().named_variable(name, expr, value);
            this.add_loans(var, first_use);
            this.borrows.note_hoisted(var, needs_proof);
            this.variables.note_hoisted(expr, var);
            let site = SiteKind::Hoisted { var, before };
            this.emit_site(start, StmtKind::Declare(vec![var]), site);
        });
    }
}
