//! `for` and `fold`, over ranges and arrays.

use syn::Expr;

use super::Lowerer;
use super::statements::{NO_VALUE, UNKNOWN_VALUE, as_statement};
use crate::frontend::rust::builder::{IrBuilder, TypedExpr};
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::syntax::range_of;
use crate::frontend::rust::types::{BOOL, RustType, UNIT};
use crate::frontend::rust::{ClaimCheck, ClaimSubject};
use crate::ir::{ExprKind, Intrinsic, Loop, StmtKind, VarId};
use freia_graph::Arith;

/// The methods without arguments that may stand between a range or an array and its loop.
const ADAPTERS: &str = "enumerate rev copied cloned iter iter_mut into_iter";

/// The methods whose items are parts of a slice.
const SLICERS: [&str; 3] = ["windows", "chunks", "chunks_exact"];

/// What a `for` goes through: the numbers from `first` up to `end`, or those elements of an array.
struct Sequence {
    first: VarId,
    end: VarId,
    /// A pointer to the array.
    array: Option<VarId>,
    /// If the items are references to the elements: whether they are `&mut`.
    by_reference: Option<bool>,
    reversed: bool,
    numbered: bool,
}

/// An iterator that is not understood.
struct OpaqueIterator {
    operands: Vec<TypedExpr>,
    /// The type of its items, if that is known.
    item: Option<RustType>,
}

impl From<Vec<TypedExpr>> for OpaqueIterator {
    fn from(operands: Vec<TypedExpr>) -> Self {
        let item = None;
        OpaqueIterator { operands, item }
    }
}

/// Splits an iterator into its [`ADAPTERS`], outermost first, and what they start from.
fn adapters(mut iterator: &Expr) -> (Vec<String>, &Expr) {
    let mut names = Vec::new();
    loop {
        iterator = match iterator {
            Expr::Paren(inner) => &inner.expr,
            Expr::MethodCall(call)
                if call.args.is_empty() && ADAPTERS.split(' ').any(|it| call.method == it) =>
            {
                names.push(call.method.to_string());
                &call.receiver
            }
            _ => return (names, iterator),
        }
    }
}

impl Sequence {
    fn variables(&self) -> Vec<VarId> {
        self.array
            .into_iter()
            .chain([self.first, self.end])
            .collect()
    }

    /// The item of the iteration in which the loop's counter has this value.
    fn item(&self, ir: &mut IrBuilder, counter: VarId) -> TypedExpr {
        let ty = ir.variables.ty(counter).clone();
        let mut item = ir.variable(counter);
        if self.reversed {
            let [end, at, first] = [self.end, counter, self.first].map(|var| ir.variable(var));
            let (steps, one) = (
                ir.arith(Arith::Sub, at, first, ty.clone()),
                ir.int(1, ty.clone()),
            );
            let last = ir.arith(Arith::Sub, end, one, ty.clone());
            item = ir.arith(Arith::Sub, last, steps, ty);
        }
        if let Some(pointer) = self.array {
            let pointer = ir.variable(pointer);
            let array = ir.autoderef(pointer);
            let RustType::Array(element, _) = ir.inference.shallow(&array.ty) else {
                unreachable!("the pointer is to an array")
            };
            item = ir.element(array, item, *element);
            if let Some(unique) = self.by_reference {
                item = ir.borrow(item, unique);
            }
        }
        if self.numbered {
            let usize = ir.env.usize();
            let [at, first] = [counter, self.first].map(|var| {
                let bound = ir.variable(var);
                ir.convert(bound, usize.clone())
            });
            let number = ir.arith(Arith::Sub, at, first, usize.clone());
            let ty = RustType::Tuple(vec![usize, item.ty.clone()]);
            item = ir.parts(vec![number, item], ty);
        }
        item
    }
}

impl Lowerer<'_> {
    pub fn for_expr(&mut self, it: &syn::ExprForLoop) -> TypedExpr {
        if let Some(looped) = self
            .loop_over_pixels(it)
            .or_else(|| self.loops_over_positions(it))
        {
            return looped;
        }
        let (accesses, looped) = (self.variables.pixel_accesses(), self.loop_over_items(it));
        if self.variables.pixel_accesses() > accesses {
            self.hints.note(it, Hint::UsesPixels);
        }
        looped
    }

    fn loop_over_items(&mut self, it: &syn::ExprForLoop) -> TypedExpr {
        self.block_expr(|this| {
            let (start, first_use) = (this.points.start(), this.borrows.use_count());
            match this.sequence(&it.expr) {
                Ok(sequence) => {
                    this.emit(start, StmtKind::Declare(sequence.variables()));
                    let body = |this: &mut Self| drop(this.stmts(&it.body));
                    this.counted_loop(&it.pat, &it.expr, &sequence, first_use, body);
                }
                Err(OpaqueIterator { operands, item }) => {
                    this.emit_opaque_iterator(start, operands);
                    let start = this.points.start();
                    let repeated = this.opaque_loop("this iterator", |this| {
                        this.at(range_of(&it.expr), |this| match item {
                            Some(ty) => this.declare_pattern(&it.pat, first_use, |this| {
                                this.ir().opaque("this iterator", vec![], ty)
                            }),
                            None => {
                                this.declare(first_use, |this| this.bind_unknown(&it.pat, vec![]))
                            }
                        });
                        this.stmts(&it.body);
                    });
                    this.emit(start, as_statement(repeated.expr));
                }
            }
            NO_VALUE
        })
    }

    fn emit_opaque_iterator(&mut self, start: usize, operands: Vec<TypedExpr>) {
        let iterator = self.ir().opaque("this iterator", operands, UNIT);
        self.emit(start, StmtKind::Expr(iterator.expr));
    }

    /// Lowers `iterator.fold(first, |total, item| …)` as a loop.
    pub fn fold(&mut self, iterator: &Expr, first: &Expr, step: &syn::ExprClosure) -> TypedExpr {
        self.block_expr(|this| {
            let (start, first_use) = (this.points.start(), this.borrows.use_count());
            let sequence = match this.sequence(iterator) {
                Ok(sequence) if !this.items.traits.have_method("fold", 2) => sequence,
                unknown => {
                    let mut operands = unknown.err().map_or(vec![], |it| it.operands);
                    operands.push(this.opaque_text("this iterator", iterator));
                    operands.extend([this.expr(first), this.closure(step)]);
                    this.emit_opaque_iterator(start, operands);
                    return UNKNOWN_VALUE;
                }
            };
            let first = this.expr(first);
            let total = this.ir().spill(first);
            this.emit(
                start,
                StmtKind::Declare([sequence.variables(), vec![total]].concat()),
            );
            let body = |this: &mut Self| this.fold_step(step, total, first_use);
            this.counted_loop(&step.inputs[1], iterator, &sequence, first_use, body);
            (this.variables.ty(total).clone(), Some(total))
        })
    }

    /// Emits `total = step(total, item)`, once the item is bound.
    fn fold_step(&mut self, step: &syn::ExprClosure, total: VarId, first_use: usize) {
        let start = self.points.add(range_of(step).start);
        self.declare_pattern(&step.inputs[0], first_use, |this| this.ir().variable(total));
        let (ty, var) = self.in_closure_body(step, start, |this| this.body(&step.body));
        self.emit_expr(|this| {
            let mut ir = this.ir();
            let place = ir.variable(total);
            let fits = ir.inference.unify(&ty, &place.ty) && ir.inference.is_certain(&ty);
            match var.filter(|_| fits).map(|var| ir.variable(var)) {
                Some(value) => ir.assign(place, value),
                None => ir.opaque("a `fold` of this type", vec![place], UNIT),
            }
        });
    }

    fn sequence(&mut self, iterator: &Expr) -> Result<Sequence, OpaqueIterator> {
        let (adapters, source) = adapters(iterator);
        let mut rest = adapters.iter().map(String::as_str).peekable();
        let mut take = |names: &[&str]| rest.next_if(|name| names.contains(name));
        let (numbered, reversed) = (take(&["enumerate"]).is_some(), take(&["rev"]).is_some());
        let copied = take(&["copied", "cloned"]).is_some();
        let start = take(&["iter", "iter_mut", "into_iter"]);
        let is_ambiguous = adapters
            .iter()
            .any(|it| self.items.traits.have_method(it, 0));
        let is_understood = rest.next().is_none() && !is_ambiguous;

        let (mut array, mut by_reference) = (None, None);
        let bounds = match source {
            Expr::MethodCall(call)
                if is_understood && SLICERS.iter().any(|it| call.method == it) =>
            {
                return Err(self.slices(call, numbered));
            }
            Expr::Range(syn::ExprRange {
                start: Some(first),
                end: Some(end),
                limits,
                ..
            }) => {
                let (first, mut end) = (self.expr(first), self.expr(end));
                let agree = self.inference.unify(&first.ty, &end.ty);
                if !agree || !is_understood || !matches!(self.type_of(&first), RustType::Int(_)) {
                    return Err(vec![first, end].into());
                }
                if let syn::RangeLimits::Closed(_) = limits {
                    let one = self.ir().int(1, end.ty.clone());
                    end = self.ir().checked(Arith::Add, end, one);
                }
                [first, end]
            }
            _ => {
                let whole = self.expr(source);
                self.note_if_buffer(source, &whole);
                by_reference = match (start, self.inference.shallow(&whole.ty)) {
                    (Some("iter"), _) => Some(false),
                    (Some("iter_mut"), _) => Some(true),
                    (_, RustType::Ref(_, unique)) => Some(unique),
                    _ => None,
                };
                let mut ir = self.ir();
                let mut whole = ir.autoderef(whole);
                let may_run_clone =
                    |it: &RustType| copied && matches!(it, RustType::Struct(_) | RustType::Enum(_));
                let ty = ir.type_of(&whole);
                if !is_understood
                    || !matches!(ty, RustType::Array(..))
                    || ty.contains(&may_run_clone)
                {
                    return Err(vec![whole].into());
                }
                // rustc cannot be asked whether an imported trait has an `iter` of its own.
                if start.is_some_and(|it| it != "into_iter")
                    && ir.env.scope_of_unread_traits().is_some()
                {
                    ir.types()
                        .claim(ClaimSubject::Method, ClaimCheck::IMPOSSIBLE);
                }
                // Going through an array by value takes a copy of it first.
                if by_reference.is_none() {
                    whole = ir.value(whole);
                }
                let pointer = ir.borrow(whole, false);
                let pointer = *array.insert(ir.temporary(pointer));
                let address = vec![ir.variable(pointer)];
                let length = ir.intrinsic(Intrinsic::Length, address, ir.env.usize());
                [ir.int(0, ir.env.usize()), length]
            }
        };
        let [first, end] = bounds.map(|bound| self.ir().spill(bound));
        let by_reference = by_reference.filter(|_| !copied);
        Ok(Sequence {
            first,
            end,
            array,
            by_reference,
            reversed,
            numbered,
        })
    }

    /// A call of one of the [`SLICERS`]. The loop is opaque, but the type of its items is known.
    fn slices(&mut self, call: &syn::ExprMethodCall, numbered: bool) -> OpaqueIterator {
        let whole = self.expr(&call.receiver);
        let mut operands = vec![self.ir().autoderef(whole)];
        operands.extend(self.exprs(&call.args));
        let is_ambiguous = self.items.traits.have_method(&call.method.to_string(), 1);
        let item = match self.inference.shallow(&operands[0].ty) {
            RustType::Array(element, _) if !is_ambiguous => {
                Some(RustType::Array(element, None).reference(false))
            }
            _ => None,
        };
        let item = item.map(|slice| match numbered {
            true => RustType::Tuple(vec![self.env.usize(), slice]),
            false => slice,
        });
        OpaqueIterator { operands, item }
    }

    /// Emits a loop that binds each item to `pattern`, and then runs what `body` emits.
    fn counted_loop(
        &mut self,
        pattern: &syn::Pat,
        iterator: &Expr,
        sequence: &Sequence,
        first_use: usize,
        body: impl FnOnce(&mut Self),
    ) {
        let [start, init_start] = [(); 2].map(|_| self.points.start());
        let first = self.load_variable(sequence.first);
        let (ty, counter) = (first.ty.clone(), self.ir().temporary(first));
        let init = Some(self.end_statement(init_start, StmtKind::Declare(vec![counter])));
        let [at, end] = [counter, sequence.end].map(|var| self.ir().variable(var));
        let test = Some(self.ir().arith(Arith::Lt, at, end, BOOL).expr);
        let body = self.scope(|this| {
            let item = |this: &mut Self| sequence.item(&mut this.ir(), counter);
            this.at(range_of(iterator), |this| {
                this.declare_pattern(pattern, first_use, item)
            });
            body(this);
        });
        let mut ir = self.ir();
        let increment = ExprKind::Update {
            arith: Arith::Add,
            operands: Box::new([ir.variable(counter).expr, ir.int(1, ty.clone()).expr]),
            within: ir.types().ir_type(&ty),
            gives_old: false,
        };
        let step = Some(ir.node(increment, ty).expr);
        let counted = Loop {
            init,
            test,
            tests_first: true,
            body,
            step,
        };
        self.emit(start, StmtKind::Loop(Box::new(counted)));
    }
}
