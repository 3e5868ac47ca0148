//! `for` and `fold`, over ranges and arrays.

use syn::Expr;

use super::Lowerer;
use super::infer::{BOOL, Type, UNIT};
use super::stmt::statement;
use super::term::{Term, range_of};
use crate::ir::{ExprKind, Intrinsic, Loop, Stmt, StmtKind, VarId};
use freia_graph::Arith;

/// The methods that go through parts of a slice.
const SLICERS: [&str; 3] = ["windows", "chunks", "chunks_exact"];

/// What a `for` goes through: the numbers from `first` up to `end`, or those elements of an array.
struct Sequence {
    first: VarId,
    end: VarId,
    /// A pointer to the array, and whether the items are references, and unique ones.
    array: Option<(VarId, Option<bool>)>,
    reversed: bool,
    numbered: bool,
}

/// An iterator that is not followed.
struct Unfollowed {
    parts: Vec<Term>,
    /// The type of its items, if that is known.
    item: Option<Type>,
}

impl From<Vec<Term>> for Unfollowed {
    fn from(parts: Vec<Term>) -> Self {
        Unfollowed { parts, item: None }
    }
}

/// Takes the adapters that are followed off an iterator. Gives their names, outermost first.
fn adapters(mut iterator: &Expr) -> (Vec<String>, &Expr) {
    const FOLLOWED: [&str; 7] = [
        "enumerate",
        "rev",
        "copied",
        "cloned",
        "iter",
        "iter_mut",
        "into_iter",
    ];
    let mut names = Vec::new();
    loop {
        iterator = match iterator {
            Expr::Paren(inner) => &inner.expr,
            Expr::MethodCall(call)
                if call.args.is_empty() && FOLLOWED.iter().any(|it| call.method == it) =>
            {
                names.push(call.method.to_string());
                &call.receiver
            }
            _ => return (names, iterator),
        }
    }
}

impl Lowerer<'_> {
    pub fn for_each(&mut self, it: &syn::ExprForLoop) -> Term {
        let first_mention = self.lowered.mentions.len();
        self.valued(|this, stmts| {
            let (mut sequence, mut item) = (None, None);
            stmts.push(this.synthetic(|this| match this.sequence(&it.expr) {
                Ok((found, vars)) => {
                    sequence = Some(found);
                    StmtKind::Declare(vars)
                }
                Err(unfollowed) => {
                    item = unfollowed.item;
                    StmtKind::Expr(this.opaque("this iterator", unfollowed.parts, UNIT).expr)
                }
            }));
            stmts.push(this.synthetic(|this| match sequence {
                Some(sequence) => StmtKind::Loop(Box::new(this.counted(
                    &it.pat,
                    &it.expr,
                    &sequence,
                    first_mention,
                    |this, names| this.loop_body(&it.body, vec![names]),
                ))),
                None => {
                    let looped = this.repeated("this iterator", vec![], |this| {
                        let names = this.at(range_of(&it.expr), |this| match item {
                            Some(ty) => this.binding(&it.pat, first_mention, |this| {
                                this.opaque("this iterator", vec![], ty)
                            }),
                            None => this.unknown_names(&it.pat, vec![], first_mention),
                        });
                        this.loop_body(&it.body, vec![names])
                    });
                    statement(looped.expr)
                }
            }));
            (UNIT, None)
        })
    }

    fn binding(
        &mut self,
        pattern: &syn::Pat,
        first_mention: usize,
        value: impl FnOnce(&mut Self) -> Term,
    ) -> Stmt {
        self.synthetic(|this| {
            let value = value(this);
            let vars = this.bind_typed(pattern, value);
            this.introduce(&vars, first_mention);
            StmtKind::Declare(vars)
        })
    }

    /// `iterator.fold(first, |so_far, item| …)`, as the loop that it is.
    pub fn fold(&mut self, iterator: &Expr, first: &Expr, step: &syn::ExprClosure) -> Term {
        let first_mention = self.lowered.mentions.len();
        self.valued(|this, stmts| {
            let mut start = None;
            stmts.push(this.synthetic(|this| match this.sequence(iterator) {
                Ok((sequence, mut vars)) if !this.items.traits.have_method("fold", 2) => {
                    let first = this.expr(first);
                    let first = this.value(first);
                    vars.push(this.hidden_variable(first));
                    start = Some((sequence, vars[vars.len() - 1]));
                    StmtKind::Declare(vars)
                }
                unknown => {
                    let mut inside = unknown.err().map_or(vec![], |it| it.parts);
                    inside.extend([
                        this.blind("this iterator", &range_of(iterator)),
                        this.expr(first),
                        this.closure(step),
                    ]);
                    StmtKind::Expr(this.opaque("this iterator", inside, UNIT).expr)
                }
            }));
            let Some((sequence, so_far)) = start else {
                return (Type::Other, None);
            };
            let result = this.result.take();
            let body = |this: &mut Self, item| {
                let start = this.tick(range_of(step).start);
                let mut stmts = vec![
                    item,
                    this.binding(&step.inputs[0], first_mention, |this| this.variable(so_far)),
                ];
                let (ty, var) =
                    this.closure_body(step, start, |this| this.body(&step.body, &mut stmts));
                stmts.push(this.synthetic(|this| {
                    let place = this.variable(so_far);
                    let is_plain =
                        this.inference.unify(&ty, &place.ty) && this.inference.is_certain(&ty);
                    StmtKind::Expr(
                        match var.filter(|_| is_plain).map(|var| this.variable(var)) {
                            Some(value) => this.assign(place, value).expr,
                            None => this.opaque("a `fold` of this type", vec![place], UNIT).expr,
                        },
                    )
                }));
                stmts
            };
            stmts.push(this.synthetic(|this| {
                StmtKind::Loop(Box::new(this.counted(
                    &step.inputs[1],
                    iterator,
                    &sequence,
                    first_mention,
                    body,
                )))
            }));
            this.result = result;
            (this.variable_types[so_far.0].clone(), Some(so_far))
        })
    }

    /// With the variables to declare.
    fn sequence(&mut self, iterator: &Expr) -> Result<(Sequence, Vec<VarId>), Unfollowed> {
        let (adapters, source) = adapters(iterator);
        let mut rest = adapters.iter().map(String::as_str).peekable();
        let mut take = |names: &[&str]| rest.next_if(|name| names.contains(name));
        let (numbered, reversed) = (take(&["enumerate"]).is_some(), take(&["rev"]).is_some());
        let (copied, start) = (
            take(&["copied", "cloned"]),
            take(&["iter", "iter_mut", "into_iter"]),
        );
        let is_followed = rest.next().is_none()
            && !adapters
                .iter()
                .any(|it| self.items.traits.have_method(it, 0));

        if let Expr::MethodCall(call) = source
            && is_followed
            && SLICERS.iter().any(|it| call.method == it)
        {
            return Err(self.slices(call, numbered));
        }
        let (first, end, array) = if let Expr::Range(syn::ExprRange {
            start: Some(first),
            end: Some(end),
            limits,
            ..
        }) = source
        {
            let (first, mut end) = (self.expr(first), self.expr(end));
            let agree = self.inference.unify(&first.ty, &end.ty);
            if !agree || !is_followed || !matches!(self.type_of(&first), Type::Int(_)) {
                return Err(vec![first, end].into());
            }
            if matches!(limits, syn::RangeLimits::Closed(_)) {
                let one = self.int(1, end.ty.clone());
                end = self.checked(Arith::Add, end, one);
            }
            (first, end, None)
        } else {
            let whole = self.expr(source);
            let by_reference = match (start, self.inference.shallow(&whole.ty)) {
                (Some("iter"), _) => Some(false),
                (Some("iter_mut"), _) => Some(true),
                (_, Type::Ref(_, unique)) => Some(unique),
                _ => None,
            };
            let array = self.peeled(whole);
            let Type::Array(element, _) = self.type_of(&array) else {
                return Err(vec![array].into());
            };
            let is_copy = !element.contains(&|it| matches!(it, Type::Struct(_) | Type::Enum(_)));
            if !is_followed || (copied.is_some() && !is_copy) {
                return Err(vec![array].into());
            }
            if start.is_some_and(|it| it != "into_iter") {
                self.claim_no_unread_traits();
            }
            // Going through an array by value takes a copy of it first.
            let array = if by_reference.is_some() {
                array
            } else {
                self.value(array)
            };
            let pointer = self.borrow(array, false);
            let (pointer, size) = (self.hidden_variable(pointer), Type::Int(self.size_type()));
            let address = self.variable(pointer);
            let length = self.intrinsic(Intrinsic::Length, vec![address], size.clone());
            (
                self.int(0, size),
                length,
                Some((pointer, by_reference.filter(|_| copied.is_none()))),
            )
        };
        let [first, end] = [first, end].map(|bound| {
            let bound = self.load(bound);
            self.hidden_variable(bound)
        });
        let vars = array.iter().map(|it| it.0).chain([first, end]).collect();
        Ok((
            Sequence {
                first,
                end,
                array,
                reversed,
                numbered,
            },
            vars,
        ))
    }

    /// A call of one of the [`SLICERS`].
    fn slices(&mut self, call: &syn::ExprMethodCall, numbered: bool) -> Unfollowed {
        let whole = self.expr(&call.receiver);
        let mut parts = vec![self.peeled(whole)];
        parts.extend(self.exprs(&call.args));
        let has_rival = self.items.traits.have_method(&call.method.to_string(), 1);
        let item = match self.inference.shallow(&parts[0].ty) {
            Type::Array(element, _) if !has_rival => {
                Some(Type::Array(element, None).reference(false))
            }
            _ => None,
        };
        let item = item.map(|slice| match numbered {
            true => Type::Tuple(vec![Type::Int(self.size_type()), slice]),
            false => slice,
        });
        Unfollowed { parts, item }
    }

    /// `body` gets the statement that binds the pattern.
    fn counted(
        &mut self,
        pattern: &syn::Pat,
        iterator: &Expr,
        sequence: &Sequence,
        first_mention: usize,
        body: impl FnOnce(&mut Self, Stmt) -> Vec<Stmt>,
    ) -> Loop {
        let (ty, mut counter) = (
            self.variable_types[sequence.first.0].clone(),
            sequence.first,
        );
        let init = self.synthetic(|this| {
            let first = this.variable(sequence.first);
            let first = this.load(first);
            counter = this.hidden_variable(first);
            StmtKind::Declare(vec![counter])
        });
        let [at, end] = [counter, sequence.end].map(|var| self.variable(var));
        let test = Some(self.arith(Arith::Lt, at, end, BOOL).expr);
        let body = self.scoped(|this| {
            let item = |this: &mut Self| this.item_at(sequence, counter);
            let names = this.at(range_of(iterator), |this| {
                this.binding(pattern, first_mention, item)
            });
            body(this, names)
        });
        let operands = Box::new([self.variable(counter).expr, self.int(1, ty.clone()).expr]);
        let within = self.ty(&ty);
        let step = self.term(
            ExprKind::Update {
                arith: Arith::Add,
                operands,
                within,
                gives_old: false,
            },
            ty,
        );
        Loop {
            init: Some(init),
            test,
            tests_first: true,
            body,
            step: Some(step.expr),
        }
    }

    fn item_at(&mut self, sequence: &Sequence, counter: VarId) -> Term {
        let ty = self.variable_types[counter.0].clone();
        let steps = |this: &mut Self| {
            let [at, first] = [counter, sequence.first].map(|var| this.variable(var));
            this.arith(Arith::Sub, at, first, ty.clone())
        };
        let mut item = self.variable(counter);
        if sequence.reversed {
            let (end, steps, one) = (
                self.variable(sequence.end),
                steps(self),
                self.int(1, ty.clone()),
            );
            let last = self.arith(Arith::Sub, end, one, ty.clone());
            item = self.arith(Arith::Sub, last, steps, ty.clone());
        }
        if let Some((pointer, by_reference)) = sequence.array {
            let pointer = self.variable(pointer);
            let array = self.peeled(pointer);
            let Type::Array(element, _) = self.inference.shallow(&array.ty) else {
                unreachable!("a sequence is of an array")
            };
            item = self.element(array, item, *element);
            if let Some(unique) = by_reference {
                item = self.borrow(item, unique);
            }
        }
        if sequence.numbered {
            let size = Type::Int(self.size_type());
            let [at, first] = [counter, sequence.first].map(|var| {
                let bound = self.variable(var);
                self.converted(bound, size.clone())
            });
            let number = self.arith(Arith::Sub, at, first, size.clone());
            let ty = Type::Tuple(vec![size, item.ty.clone()]);
            item = self.parts(vec![number, item], ty);
        }
        item
    }
}
