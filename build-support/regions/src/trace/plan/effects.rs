//! What an expression may do while calls wait, and what has to be put around its parts for that.

use freia_graph::Span;
use freia_templates::opencv::SMALLEST_BORROWED;

use super::callees::{CalleeKind, Callees};
use crate::frontend::cpp::tree::{Call, Expr, ExprKind, FunctionId, Origin, Ty, Unit};
use crate::library::opencv::api::{self, Meaning, without_casts};
use crate::library::opencv::expression::Context;
use crate::library::opencv::{PixelType, Row};
use crate::region::{Reason, Refusal};

/// Fields of `Mat` that say nothing of where its pixels are.
const HEADER_FIELDS: [&str; 6] = ["rows", "cols", "flags", "dims", "size", "step"];

#[derive(Clone, Copy)]
pub enum Change {
    /// The call goes to the recorder.
    Defer(&'static Row),
    /// The `MatExpr` goes to the recorder if OpenCV would evaluate it here, perhaps to a `Mat_`.
    Evaluate(Context, Option<PixelType>),
    /// The object may lie in an image, or own memory that one lies in.
    Touch,
    /// The image becomes a `Mat_`.
    Retype(PixelType),
    /// The waiting calls are run once it has its value, which goes to the unknown call at this place.
    Flush(Span),
    /// The waiting calls are run before it, if it is evaluated at all.
    FlushFirst,
    /// A call of `printf`, or a stream.
    Print,
    /// Calls go on waiting in the callee, which has changes of its own.
    Nest(FunctionId),
    /// The callee is harmless, if it is the one that was read.
    Trust(FunctionId),
}

impl Change {
    /// Whether it may lead a call to the recorder.
    pub fn may_defer(self) -> bool {
        matches!(
            self,
            Change::Defer(_) | Change::Evaluate(..) | Change::Nest(_)
        )
    }
}

#[derive(Default)]
pub struct Effects<'a> {
    /// Outer expressions come first.
    pub changes: Vec<(&'a Expr, Change)>,
    /// The first code in it that could see pixels.
    pub opaque: Option<Refusal>,
    /// It may leave calls waiting.
    pub defers: bool,
    /// Such code may run after a call in it is deferred.
    pub is_mixed: bool,
    /// It makes an object whose destructor is such code.
    pub ends_opaquely: bool,
}

impl<'a> Effects<'a> {
    /// Adds those of code that may run before or after its own.
    pub fn add(&mut self, other: Effects<'a>) {
        self.is_mixed |= other.is_mixed
            || self.defers && other.opaque.is_some()
            || other.defers && self.opaque.is_some();
        self.changes.extend(other.changes);
        self.opaque = self.opaque.take().or(other.opaque);
        self.defers |= other.defers;
        self.ends_opaquely |= other.ends_opaquely;
    }

    /// Adds code that could see pixels, and that runs after all so far.
    pub fn then_opaque(&mut self, why: Refusal) {
        self.is_mixed |= self.defers;
        self.opaque.get_or_insert(why);
    }

    /// Whether, after a flush, its calls can still be deferred.
    pub fn may_defer(&self) -> bool {
        !self.is_mixed && !self.ends_opaquely
    }
}

pub struct Survey<'a> {
    pub unit: &'a Unit,
    pub callees: &'a Callees<'a>,
    /// Otherwise a function with image calls runs them all before it returns.
    pub may_nest: bool,
    /// Code that could see pixels may flush for itself where it is conditional, as in `assert`.
    pub flushes_in_branches: bool,
    /// Only code that may be the program's counts as opaque, and only if the statement goes on after it.
    pub sees_only_own_code: bool,
}

fn is_written(expr: &Expr) -> bool {
    expr.span.end > expr.span.start
}

/// Whether it is a call such as `image.at<uchar>(y, x)`.
fn is_pixel(expr: &Expr) -> bool {
    expr.call().is_some_and(|call| {
        let is_of_image = call.object.as_ref().is_some_and(|it| api::is_image(&it.ty));
        is_of_image && call.callee.returns_reference && !api::is_image(&expr.ty)
    })
}

/// The array that an index is applied to, unless that is a pointer.
pub fn indexed_array(pointer: &Expr) -> Option<&Expr> {
    Some(without_casts(pointer)).filter(|it| matches!(it.ty, Ty::Array(..)))
}

/// Whether a `MatExpr` is one image times a number plus a number, which OpenCV goes on folding.
fn is_one_term(expr: &Expr) -> bool {
    without_casts(expr).call().is_some_and(|call| {
        let is_linear =
            ["operator*", "operator/", "operator+", "operator-"].contains(&api::name_parts(call).1);
        let mut matrices = call
            .operands()
            .filter(|it| api::is_image(&it.ty) || api::is_expression(&it.ty));
        let first = matrices
            .next()
            .is_some_and(|it| api::is_image(&it.ty) || is_one_term(it));
        is_linear && first && matrices.next().is_none()
    })
}

impl<'a> Survey<'a> {
    pub fn new(unit: &'a Unit, callees: &'a Callees<'a>) -> Self {
        Survey {
            unit,
            callees,
            may_nest: true,
            flushes_in_branches: false,
            sees_only_own_code: false,
        }
    }

    /// Whether an object may be part of an image that the recorder holds.
    fn may_be_in_image(&self, expr: &Expr) -> bool {
        let is_large = expr.ty.bytes() > SMALLEST_BORROWED;
        expr.ty.may_be_pixels()
            && match &expr.kind {
                ExprKind::Variable(id) => {
                    self.unit[*id].is_reference || is_large && !self.unit[*id].is_const
                }
                ExprKind::Member(_, field) if self.unit[*field].is_reference => true,
                ExprKind::Member(object, _) if object.ty.may_be_pixels() => {
                    self.may_be_in_image(object)
                }
                ExprKind::Member(..) => is_large,
                ExprKind::Index(parts) => {
                    indexed_array(&parts[0]).is_none_or(|it| self.may_be_in_image(it))
                }
                ExprKind::Deref(..) => true,
                // The result of the others lies in an operand, which is dealt with itself.
                ExprKind::Call(call) => {
                    call.callee.returns_reference
                        && call.callee.origin != Origin::Own
                        && call
                            .object
                            .as_ref()
                            .is_some_and(|it| !it.ty.may_be_pixels())
                        || call.callee.returns_reference && call.function.is_some()
                }
                ExprKind::Cast(inner) => inner.ty.class().is_some() && self.may_be_in_image(inner),
                _ => false,
            }
    }

    pub fn of(&self, expr: &'a Expr) -> Effects<'a> {
        let mut effects = self.of_address(expr);
        match expr.ty.bytes() {
            _ if !self.may_be_in_image(expr) || is_pixel(expr) => {}
            usize::MAX => {
                effects.then_opaque(Reason::Opaque("an object of unknown size").at(expr.span))
            }
            _ => self.change(&mut effects, expr, Change::Touch),
        }
        effects
    }

    /// Puts a change around all those that `effects` has.
    fn change(&self, effects: &mut Effects<'a>, expr: &'a Expr, change: Change) {
        match is_written(expr) {
            true => effects.changes.insert(0, (expr, change)),
            false => effects
                .then_opaque(Reason::Opaque("this default argument, or `this`,").at(expr.span)),
        }
    }

    fn of_all(&self, all: impl IntoIterator<Item = &'a Expr>) -> Effects<'a> {
        let mut effects = Effects::default();
        all.into_iter().for_each(|it| effects.add(self.of(it)));
        effects
    }

    /// Of `&&`, `||` and `?:`, whose first operand decides which others are evaluated.
    fn of_branches(&self, operands: &'a [Expr]) -> Effects<'a> {
        let mut effects = self.of(&operands[0]);
        for branch in &operands[1..] {
            let mut own = self.of(branch);
            let can_follow_comma = !matches!(branch.kind, ExprKind::Throw(_))
                && (branch.ty == Ty::Void || branch.ty.is_number());
            if own.opaque.is_some() && !own.defers && can_follow_comma {
                own = Effects::default();
                self.change(&mut own, branch, Change::FlushFirst);
            }
            effects.add(own);
        }
        effects
    }

    /// Of finding an object without reading it, or of making one.
    fn of_address(&self, expr: &'a Expr) -> Effects<'a> {
        let opaque = |mut effects: Effects<'a>, what| {
            effects.then_opaque(Reason::Opaque(what).at(expr.span));
            effects
        };
        let mut effects = match &expr.kind {
            _ if self.sees_only_own_code && api::never_returns(expr) => return Effects::default(),
            ExprKind::Variable(_)
            | ExprKind::Member(..)
            | ExprKind::Deref(..)
            | ExprKind::Index(_)
                if expr.ty == Ty::Other =>
            {
                opaque(
                    self.of_all(expr.children()),
                    "a value that is `volatile`, or of an unusual type,",
                )
            }
            ExprKind::Member(object, field) => {
                let is_header = HEADER_FIELDS.contains(&&*self.unit[*field].name);
                match api::is_image(&object.ty) && !is_header {
                    true => opaque(self.of_address(object), "a pointer to pixels"),
                    false => self.of_address(object),
                }
            }
            ExprKind::Index(parts) if let Some(array) = indexed_array(&parts[0]) => {
                let mut effects = self.of_address(array);
                effects.add(self.of(&parts[1]));
                effects
            }
            ExprKind::Cast(inner) if matches!(inner.ty, Ty::Array(..)) => self.of_address(inner),
            ExprKind::Cast(inner) if self.may_be_in_image(expr) => self.of_address(inner),
            ExprKind::AddressOf(inner) => self.of_address(inner),
            ExprKind::Binary("&&" | "||", pair) if self.flushes_in_branches => {
                self.of_branches(&pair[..])
            }
            ExprKind::Conditional(parts) if self.flushes_in_branches => {
                self.of_branches(&parts[..])
            }
            _ if let Some(image) = tested_for_pixels(self.unit, expr) => self.of_address(image),
            ExprKind::Call(call) => self.of_call(expr, call),
            ExprKind::Lambda(_, false, _) => Effects::default(),
            ExprKind::Lambda(..) => opaque(Effects::default(), "a lambda that copies"),
            ExprKind::Throw(thrown) => opaque(self.of_all(thrown), "`throw`"),
            ExprKind::Opaque(what, inside) => {
                let mut effects = opaque(self.of_all(inside), what);
                // It may make temporaries that the tree does not show.
                effects.ends_opaquely |=
                    !expr.ty.is_trivial() || inside.iter().any(|it| it.ty == Ty::Other);
                effects
            }
            // libclang does not show how the items of a list are converted.
            ExprKind::List(items) => {
                let wanted = api::item(&expr.ty);
                let fits = |it: &Expr| {
                    it.ty.is_number() && wanted.is_none_or(Ty::is_number) || Some(&it.ty) == wanted
                };
                // Nor does it show the items that fill up an array.
                let is_filled_quietly =
                    |it: &Ty| it.is_number() || api::is_value_type(it) || api::owns_memory(it);
                let is_plain = expr.ty.is_number() || wanted.is_some_and(is_filled_quietly);
                match is_plain && items.iter().all(fits) {
                    true => self.of_all(items),
                    false => opaque(self.of_all(items), "this list"),
                }
            }
            _ => self.of_all(expr.children()),
        };
        if expr.is_temporary() && !api::ends_quietly(&expr.ty) {
            let name = format!("~{}", expr.ty.name());
            effects.then_opaque(Reason::UnknownCppCall(name, false).at(expr.span));
            effects.ends_opaquely = true;
        }
        effects
    }

    fn of_call(&self, expr: &'a Expr, call: &'a Call) -> Effects<'a> {
        let meaning = api::meaning(call, &expr.ty);
        let mut effects = Effects::default();
        for (at, operand) in call.operands().enumerate() {
            let mut own = self.of(operand);
            let context = match meaning {
                Meaning::Folds(context) => Some(context),
                Meaning::Evaluates => Some(Context::AsImage),
                Meaning::Listed(row) if row.signature != "OE" => Some(Context::AsImage),
                _ => None,
            };
            if let Some(context) = context.filter(|_| api::is_expression(&operand.ty)) {
                self.evaluate(
                    &mut own,
                    operand,
                    context,
                    api::fixed_type(&expr.ty).filter(|_| matches!(meaning, Meaning::Evaluates)),
                );
                // OpenCV evaluates it only when it has the other operand too.
                let others = call
                    .operands()
                    .enumerate()
                    .filter(|(other, _)| *other != at);
                let may_write = |(_, other): (usize, &'a Expr)| {
                    self.of(other).changes.iter().any(|(_, it)| match it {
                        Change::Defer(row) => !row.returns_image() && !row.is_measure,
                        _ => matches!(it, Change::Nest(_)),
                    })
                };
                let is_folded = context == Context::AsTerm && is_one_term(operand);
                if !is_folded && others.into_iter().any(may_write) {
                    own.then_opaque(Reason::Unsequenced.at(expr.span));
                }
            }
            let is_freed = at == 0 && call.object.is_some()
                || !api::is_image(&operand.ty)
                || call.object.is_none() && !call.callee.is_constructor;
            match meaning {
                Meaning::Frees | Meaning::Retypes
                    if api::owns_memory(&operand.ty) && is_freed && is_written(operand) =>
                {
                    self.change(&mut own, operand, Change::Touch);
                }
                Meaning::Retypes if let Some(ty) = api::fixed_type(&expr.ty) => {
                    self.change(&mut own, operand, Change::Retype(ty));
                }
                Meaning::Prints
                    if matches!(without_casts(operand).kind, ExprKind::StandardStream)
                        && operand.ty != Ty::Pointer =>
                {
                    self.change(&mut own, operand, Change::Print);
                }
                _ => {}
            }
            effects.add(own);
        }
        let is_unseen = call.callee.origin == Origin::Own
            && call.function.is_none()
            && !call.callee.is_constructor;
        let unknown = || Reason::UnknownCppCall(call.callee.name.clone(), is_unseen).at(expr.span);
        match (meaning, call.function.map(|it| (it, self.callees.kind(it)))) {
            (Meaning::Listed(row), _) => self.defer(&mut effects, expr, call, row),
            (Meaning::Prints, _) if expr.ty.is_number() => {
                self.change(&mut effects, expr, Change::Print)
            }
            (Meaning::Unknown, Some((id, CalleeKind::Harmless))) => {
                effects.changes.push((expr, Change::Trust(id)))
            }
            (Meaning::Unknown, Some((id, CalleeKind::Planned { defers }))) if self.may_nest => {
                effects.changes.push((expr, Change::Nest(id)));
                effects.defers |= defers;
            }
            (Meaning::Unknown, _) if self.sees_only_own_code && api::never_calls_back(call) => {}
            (Meaning::Unknown, _) => effects.then_opaque(unknown()),
            // Even its address is a way to all of the image, which must then be stored.
            _ if is_pixel(expr) => self.change(&mut effects, expr, Change::Touch),
            _ => {}
        }
        effects
    }

    fn evaluate(
        &self,
        effects: &mut Effects<'a>,
        operand: &'a Expr,
        context: Context,
        ty: Option<PixelType>,
    ) {
        if !operand.is_temporary() {
            return effects
                .then_opaque(Reason::Opaque("a `MatExpr` that has a name").at(operand.span));
        }
        // A default argument such as `Mat::ones(…)` reads no image.
        if is_written(operand) || effects.defers || !is_initialiser(operand) {
            self.change(effects, operand, Change::Evaluate(context, ty));
            effects.defers = true;
        }
    }

    fn defer(&self, effects: &mut Effects<'a>, expr: &'a Expr, call: &'a Call, row: &'static Row) {
        let is_editable = match row.form {
            crate::library::opencv::Form::Method => call.operands().next().is_some_and(is_written),
            _ => call
                .opening
                .is_some_and(|it| self.callees.is_on_one_line(it)),
        };
        let is_named = |it: &Expr| api::is_expression(&it.ty) && !it.is_temporary();
        if !is_editable || call.operands().any(is_named) {
            return effects
                .then_opaque(Reason::Opaque("a call that is spelt like this").at(expr.span));
        }
        effects.changes.insert(0, (expr, Change::Defer(row)));
        effects.defers = true;
    }
}

fn is_initialiser(expr: &Expr) -> bool {
    let call = without_casts(expr).call();
    call.is_some_and(|it| ["zeros", "ones"].contains(&api::name_parts(it).1))
}

/// The image of `!image.data` or `image.data != 0`, which is how old code asks whether it is empty.
pub fn tested_for_pixels<'a>(unit: &Unit, expr: &'a Expr) -> Option<&'a Expr> {
    let pointer = match &expr.kind {
        ExprKind::Cast(inner) if expr.ty == Ty::Int(freia_graph::Int::BOOL) => &**inner,
        ExprKind::Binary("==" | "!=", pair)
            if matches!(without_casts(&pair[1]).kind, ExprKind::Number(0.0)) =>
        {
            &pair[0]
        }
        _ => return None,
    };
    match &without_casts(pointer).kind {
        ExprKind::Member(image, field)
            if api::is_image(&image.ty) && unit[*field].name == "data" =>
        {
            Some(image)
        }
        _ => None,
    }
}

/// Where a refusal that has no text of its own is shown.
pub fn placed(why: Refusal, statement: Span) -> Refusal {
    match why.at.end {
        0 => why.reason.at(statement),
        _ => why,
    }
}
