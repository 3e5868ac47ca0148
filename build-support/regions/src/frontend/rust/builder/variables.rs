//! Makes variables, and the expressions that read them.

use super::{IrBuilder, TypedExpr};
use crate::frontend::rust::claims::{buffer_guess_check, guess_check};
use crate::frontend::rust::types::{BOOL, RustType, TypeVarKind, UNIT};
use crate::frontend::rust::{ClaimSubject, FieldPath, LocalInfo, VariableEvent};
use crate::ir::{Expr, ExprKind, Init, Storage, VarId, Variable};

/// Lists the parts of an aggregate one by one, so that those which are constant can be traced.
fn flatten(value: Expr, path: Vec<usize>, init: &mut Init) {
    match value.kind {
        ExprKind::Parts(parts) => {
            for (number, part) in parts.into_iter().enumerate() {
                flatten(part, [&path[..], &[number]].concat(), init);
            }
        }
        _ => init.push((path, value)),
    }
}

impl IrBuilder<'_, '_> {
    /// Declares [`OVERFLOW`](crate::frontend::rust::OVERFLOW), which must be the first variable.
    pub fn declare_overflow(&mut self) {
        let no = self.int(0, BOOL).expr;
        self.add_variable(String::new(), BOOL, Some(no), Storage::Private);
    }

    pub fn new_variable(&mut self, name: String, ty: RustType, value: Option<Expr>) -> VarId {
        self.add_variable(name, ty, value, Storage::Automatic(self.env.function()))
    }

    fn add_variable(
        &mut self,
        name: String,
        ty: RustType,
        value: Option<Expr>,
        storage: Storage,
    ) -> VarId {
        let resolved = self.inference.resolved(&ty);
        let mut variable = Variable::new(name, self.types().ir_type(&ty), storage);
        variable.read_only = !self.types().can_leave_region(&resolved);
        if let Some(value) = value {
            flatten(value, vec![], variable.init.insert(vec![]));
        }
        self.borrows.add(LocalInfo {
            unique: resolved.contains(&|it| matches!(it, RustType::Ref(_, true))),
            is_guess: self.inference.is_guess(&ty),
            is_view: matches!(resolved, RustType::View { .. }),
            ..LocalInfo::default()
        });
        self.variables.add(variable, ty)
    }

    /// A variable without a name or a scope.
    pub fn temporary(&mut self, value: TypedExpr) -> VarId {
        self.new_variable(String::new(), value.ty, Some(value.expr))
    }

    /// Moves an operand into a temporary, so that it can be read several times.
    /// [`after_spills`](Self::after_spills) must put the temporary's initialiser in place.
    pub fn spill(&mut self, operand: TypedExpr) -> VarId {
        let value = self.value(operand);
        self.temporary(value)
    }

    /// Initialises these temporaries in order, and then computes `result`.
    pub fn after_spills(&mut self, vars: &[VarId], result: TypedExpr) -> TypedExpr {
        let result = self.load(result);
        vars.iter().rfold(result, |result, &var| {
            let place = self.node(ExprKind::Temporary(var), self.variables.ty(var).clone());
            let first = self.node(ExprKind::AddressOf(Box::new(place.expr)), UNIT);
            self.then(first, result)
        })
    }

    /// A variable that starts as `value`. If the value's type is uncertain, no region computes it.
    /// Its type is then guessed from its uses, under the key `node`, and regions check that guess.
    pub fn named_variable<N>(&mut self, name: String, node: &N, value: TypedExpr) -> VarId {
        let TypedExpr { mut expr, mut ty } = self.value(value);
        let is_fallible = matches!(ty, RustType::Fallible(..));
        if is_fallible || !self.inference.is_certain(&ty) {
            let is_open = match self.inference.shallow(&ty) {
                RustType::Optional(held) => {
                    self.inference.kind(&held) == Some(TypeVarKind::Payload)
                }
                ty => matches!(ty, RustType::Var(_)),
            };
            let what = match self.inference.resolved(&ty).is_known() {
                _ if is_fallible => "keeping a call's `Result` or `Option` as that type",
                true => "a literal that other code may give its type",
                false => "a variable without a stated type",
            };
            if !is_open && (is_fallible || !self.inference.resolved(&ty).is_known()) {
                self.inference.escape(&ty);
                ty = self.inference.variable(node, TypeVarKind::Guess);
            }
            if !matches!(expr.kind, ExprKind::Opaque { .. }) {
                let inside = vec![expr];
                expr = self
                    .node(ExprKind::Opaque { what, inside }, ty.clone())
                    .expr;
            }
            expr.ty = self.types().ir_type(&ty);
        }
        self.new_variable(name, ty, Some(expr))
    }

    pub fn variable(&mut self, var: VarId) -> TypedExpr {
        let ty = self.variables.ty(var).clone();
        let resolved = self.inference.resolved(&ty);
        if self.inference.is_guess(&ty) && !matches!(resolved, RustType::Var(_)) {
            let is_item = self.borrows[var].is_item;
            let check = match resolved {
                // Only the function that takes it suggests this type, and that is proved by itself.
                RustType::Foreign(_) => None,
                RustType::Ref(image, _) if image.is_buffer() => {
                    let pixel = Box::new(image.buffer_pixel().cloned().unwrap_or(RustType::Other));
                    Some(buffer_guess_check(
                        var,
                        &RustType::View { pixel, held: true },
                        is_item,
                    ))
                }
                _ if resolved.is_buffer() => Some(buffer_guess_check(var, &resolved, is_item)),
                _ => Some(guess_check(var, resolved.referent().is_image(), is_item)),
            };
            if let Some(check) = check {
                self.types().claim(ClaimSubject::Guess, check);
            }
        }
        self.node(ExprKind::Var(var), ty)
    }

    /// A variable where the user's text names it, or names these fields of it.
    pub fn use_variable(&mut self, var: VarId, fields: Vec<String>) -> TypedExpr {
        self.borrows.note_use(self.points.start(), var, fields);
        self.variable(var)
    }

    /// The variable that stands for `text`: a field of a value whose type is unknown, or, without
    /// `part_of`, a constant of another crate. Its type is guessed under the key `node`.
    pub fn proxy<N>(&mut self, text: String, node: &N, part_of: Option<FieldPath>) -> TypedExpr {
        if let Some(owner) = &part_of {
            self.inference.escape(self.variables.ty(owner.var));
            self.variables.escape(owner.var);
        }
        let var = self.variables.proxy(&text, &part_of).unwrap_or_else(|| {
            let ty = self.inference.variable(node, TypeVarKind::Guess);
            let var = self.new_variable(text, ty, None);
            self.variables.make_proxy(var, part_of.clone());
            self.borrows.note_proxy(var, part_of);
            var
        });
        self.variable(var)
    }

    /// Notes an event for the variable that a place belongs to, if there is one.
    pub fn note_event(&mut self, place: &TypedExpr, event: VariableEvent) {
        if let Some(var) = place.owner() {
            self.borrows.note_event(var, place.expr.span.start, event);
        }
    }

    /// Notes that an argument, if it is a variable, has to be a reference.
    pub fn note_passed(&mut self, argument: &TypedExpr, unique: bool) {
        if let ExprKind::Var(_) = argument.expr.kind {
            self.note_event(argument, VariableEvent::Passed { unique });
        }
    }

    /// Whether a region can write a value of its type to this place.
    pub fn is_assignable(&self, place: &TypedExpr) -> bool {
        let is_proxy = |var: VarId| self.borrows[var].part_of.is_some();
        place.is_place() && !place.owner().is_some_and(is_proxy) && self.type_of(place).is_known()
    }
}
