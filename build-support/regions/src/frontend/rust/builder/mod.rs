//! Builds expressions of the IR from operands that are lowered already. It reads no syntax but
//! literals.

mod buffers;
mod numbers;
mod operators;
mod variables;
mod variants;

use super::VariableEvent;
use super::claims::Claims;
use super::state::{Borrows, Env, ProgramPoints, Variables};
use super::types::{BOOL, Inference, Records, RustType, TypeResolver, UNIT};
use crate::ir::{Callee, Expr, ExprKind, Intrinsic, Member, Returns, VarId};
use freia_graph::Arith;

/// A place or a value, with its Rust type.
pub struct TypedExpr {
    pub expr: Expr,
    pub ty: RustType,
}

/// The result of a call that is understood, or else its operands.
pub type Attempt = Result<TypedExpr, Vec<TypedExpr>>;

impl TypedExpr {
    pub fn is_place(&self) -> bool {
        use ExprKind::{Deref, Member, Temporary, Var};
        matches!(
            self.expr.kind,
            Var(_) | Temporary(_) | Deref(_) | Member(..)
        )
    }

    pub fn constant(&self) -> Option<i128> {
        match self.expr.kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The variable that this place is, or is a field of.
    pub fn owner(&self) -> Option<VarId> {
        let mut place = &self.expr;
        while let ExprKind::Member(object, _) = &place.kind {
            place = object;
        }
        match place.kind {
            ExprKind::Var(var) => Some(var),
            _ => None,
        }
    }
}

pub struct IrBuilder<'l, 'a> {
    pub env: &'l Env<'a>,
    pub inference: &'l mut Inference,
    pub records: &'l mut Records,
    pub claims: &'l mut Claims,
    pub points: &'l mut ProgramPoints,
    pub variables: &'l mut Variables,
    pub borrows: &'l mut Borrows,
}

impl<'a> IrBuilder<'_, 'a> {
    pub fn types(&mut self) -> TypeResolver<'_, 'a> {
        TypeResolver {
            env: self.env,
            inference: self.inference,
            records: self.records,
            claims: self.claims,
            points: self.points,
        }
    }

    pub fn type_of(&self, value: &TypedExpr) -> RustType {
        self.inference.resolved(&value.ty)
    }

    pub fn node(&mut self, kind: ExprKind, ty: RustType) -> TypedExpr {
        let expr = Expr {
            kind,
            ty: self.types().ir_type(&ty),
            span: self.points.span(),
        };
        TypedExpr { expr, ty }
    }

    pub fn retyped(&mut self, mut value: TypedExpr, ty: RustType) -> TypedExpr {
        (value.expr.ty, value.ty) = (self.types().ir_type(&ty), ty);
        value
    }

    pub fn int(&mut self, value: i128, ty: RustType) -> TypedExpr {
        self.node(ExprKind::Int(value), ty)
    }

    pub fn parts(&mut self, parts: Vec<TypedExpr>, ty: RustType) -> TypedExpr {
        let parts = Vec::from_iter(parts.into_iter().map(|it| self.value(it).expr));
        self.node(ExprKind::Parts(parts), ty)
    }

    pub fn call(&mut self, callee: Callee, args: Vec<TypedExpr>, ty: RustType) -> TypedExpr {
        let args = args.into_iter().map(|arg| self.load(arg).expr).collect();
        self.node(ExprKind::Call(callee, args), ty)
    }

    pub fn intrinsic(&mut self, which: Intrinsic, args: Vec<TypedExpr>, ty: RustType) -> TypedExpr {
        self.call(Callee::Intrinsic(which), args, ty)
    }

    /// Code that no region can hold. `what` names it in remarks. It may write any place among its
    /// operands, and decide their types.
    pub fn opaque(
        &mut self,
        what: &'static str,
        operands: Vec<TypedExpr>,
        ty: RustType,
    ) -> TypedExpr {
        let expose = |operand: TypedExpr| {
            self.inference.escape(&operand.ty);
            match operand.is_place() {
                true => {
                    self.node(ExprKind::AddressOf(Box::new(operand.expr)), RustType::Other)
                        .expr
                }
                false => operand.expr,
            }
        };
        let inside = operands.into_iter().map(expose).collect();
        self.node(ExprKind::Opaque { what, inside }, ty)
    }

    /// Opaque code whose type is unknown too.
    pub fn unknown(&mut self, what: &'static str, operands: Vec<TypedExpr>) -> TypedExpr {
        self.opaque(what, operands, RustType::Other)
    }

    pub fn unknown_call(&mut self, name: &str, operands: Vec<TypedExpr>) -> TypedExpr {
        let (name, returns) = (Some(name.to_owned()), Returns::Once);
        let inside = vec![self.unknown("a call", operands)];
        self.call(Callee::Unknown { name, returns }, inside, RustType::Other)
    }

    /// Code that fails or panics. A region assumes that it is not reached, and guards that.
    pub fn diverge(&mut self, name: &str, operands: Vec<TypedExpr>) -> TypedExpr {
        let (name, returns) = (Some(name.to_owned()), Returns::Never);
        let inside = vec![self.unknown("a failure", operands)];
        self.call(Callee::Unknown { name, returns }, inside, RustType::Never)
    }

    /// Reads a place without moving out of it. A value is returned as it is.
    pub fn load(&mut self, operand: TypedExpr) -> TypedExpr {
        match operand.is_place() {
            true => self.node(ExprKind::Load(Box::new(operand.expr)), operand.ty),
            false => operand,
        }
    }

    /// Moves or copies the value out of a place.
    pub fn value(&mut self, operand: TypedExpr) -> TypedExpr {
        use RustType::{Image, Ref, Struct, View};
        if !operand.is_place() {
            return operand;
        }
        let ty = self.type_of(&operand);
        let moves = |it: &RustType| {
            matches!(
                it,
                Image(_)
                    | View { held: true, .. }
                    | Struct(_)
                    | RustType::Enum(_)
                    | RustType::Statistic(..)
            )
        };
        if ty.contains(&moves) && !matches!(ty, Ref(..)) {
            self.note_event(&operand, VariableEvent::Moved);
        }
        self.types().claim_no_drop(&ty);
        // A value that is only guessed to be an image may be a lock's guard, which a move releases.
        if self.inference.is_guess(&operand.ty) && matches!(ty, View { .. } | Ref(..)) {
            let ty = operand.ty.clone();
            return self.opaque(
                "moving what may be an image or a guard of any type",
                vec![operand],
                ty,
            );
        }
        self.clone_value(operand)
    }

    pub fn clone_value(&mut self, operand: TypedExpr) -> TypedExpr {
        if operand.is_place() && matches!(self.type_of(&operand), RustType::Image(_)) {
            let (ty, address) = (operand.ty.clone(), self.borrow(operand, false));
            return self.intrinsic(Intrinsic::Take, vec![address], ty);
        }
        self.load(operand)
    }

    /// Puts a value in a temporary. A place is returned as it is.
    fn place(&mut self, operand: TypedExpr) -> Expr {
        if operand.is_place() {
            return operand.expr;
        }
        let (ty, var) = (operand.ty.clone(), self.temporary(operand));
        self.node(ExprKind::Temporary(var), ty).expr
    }

    pub fn borrow(&mut self, operand: TypedExpr, unique: bool) -> TypedExpr {
        // A view is a pointer already.
        if let view @ RustType::View { .. } = self.inference.shallow(&operand.ty) {
            let pointer = self.load(operand);
            return self.retyped(pointer, view.reference(unique));
        }
        let (ty, place) = (operand.ty.clone(), self.place(operand));
        self.node(ExprKind::AddressOf(Box::new(place)), ty.reference(unique))
    }

    /// The place behind any references.
    pub fn autoderef(&mut self, mut operand: TypedExpr) -> TypedExpr {
        while let RustType::Ref(inner, _) = self.inference.shallow(&operand.ty) {
            operand = self.pointee(operand, *inner);
        }
        operand
    }

    pub fn pointee(&mut self, pointer: TypedExpr, ty: RustType) -> TypedExpr {
        if let ExprKind::AddressOf(place) = pointer.expr.kind {
            return TypedExpr { expr: *place, ty };
        }
        let pointer = self.load(pointer).expr;
        self.node(ExprKind::Deref(Box::new(pointer)), ty)
    }

    pub fn member(&mut self, object: TypedExpr, number: usize, ty: RustType) -> TypedExpr {
        let whole = self.type_of(&object);
        let field = Member::Field(self.types().record(&whole), number);
        let object = Box::new(self.place(object));
        self.node(ExprKind::Member(object, field), ty)
    }

    pub fn element(&mut self, array: TypedExpr, index: TypedExpr, ty: RustType) -> TypedExpr {
        let pointer = RustType::Ref(Box::new(ty.clone()), false);
        let array = Box::new(self.place(array));
        let first = self.node(ExprKind::Decay(array), pointer.clone());
        let address = self.arith(Arith::Add, first, index, pointer);
        self.node(ExprKind::Deref(Box::new(address.expr)), ty)
    }

    /// Arithmetic that wraps.
    pub fn arith(
        &mut self,
        arith: Arith,
        left: TypedExpr,
        right: TypedExpr,
        ty: RustType,
    ) -> TypedExpr {
        let pair = [left, right].map(|side| self.load(side).expr);
        self.node(ExprKind::Arith(arith, Box::new(pair)), ty)
    }

    pub fn not(&mut self, test: TypedExpr) -> TypedExpr {
        let test = self.load(test).expr;
        self.node(ExprKind::Not(Box::new(test)), BOOL)
    }

    /// Takes the test, the value if it holds, and the value if not.
    pub fn choose(&mut self, operands: [TypedExpr; 3], ty: RustType) -> TypedExpr {
        let operands = operands.map(|it| self.load(it).expr);
        self.node(ExprKind::Choose(Box::new(operands)), ty)
    }

    pub fn and(&mut self, left: TypedExpr, right: TypedExpr) -> TypedExpr {
        let no = self.int(0, BOOL);
        self.choose([left, right, no], BOOL)
    }

    pub fn or(&mut self, left: TypedExpr, right: TypedExpr) -> TypedExpr {
        let yes = self.int(1, BOOL);
        self.choose([left, yes, right], BOOL)
    }

    /// Runs both, and has the value of the second.
    pub fn then(&mut self, first: TypedExpr, second: TypedExpr) -> TypedExpr {
        let pair = Box::new([first.expr, second.expr]);
        self.node(ExprKind::Then(pair), second.ty)
    }

    pub fn assign(&mut self, place: TypedExpr, value: TypedExpr) -> TypedExpr {
        self.types().claim_no_drop(&place.ty);
        let pair = Box::new([place.expr, self.value(value).expr]);
        let assignment = self.node(ExprKind::Assign(pair), place.ty).expr;
        self.node(ExprKind::Convert(Box::new(assignment)), UNIT)
    }

    /// What a `Result` or an `Option` holds, as after `?`.
    pub fn unwrap(&mut self, result: TypedExpr) -> TypedExpr {
        match self.inference.shallow(&result.ty) {
            RustType::Fallible(inner, _) => self.retyped(result, *inner),
            RustType::Optional(_) => self.unwrapped(result),
            _ => self.unknown("`?` on this type", vec![result]),
        }
    }

    /// Applies the coercions of a place where a value of type `wanted` is expected.
    pub fn coerce(&mut self, mut value: TypedExpr, wanted: &RustType) -> TypedExpr {
        use RustType::{Array, Fallible, Image, Other, Ref, View};
        let fits = match wanted {
            Ref(inner, unique) if inner.is_image() => {
                self.note_passed(&value, *unique);
                value = self.image_pointer(value, inner);
                self.inference.unify(&value.ty, wanted)
            }
            View { pixel, held } => {
                if *held {
                    self.note_event(&value, VariableEvent::Moved);
                }
                value = self.image_pointer(value, &Image(pixel.clone()));
                value.ty != Other
            }
            Ref(inner, unique) if matches!(self.inference.shallow(&value.ty), Ref(..)) => {
                let place = self.autoderef(value);
                let fits = match (self.inference.shallow(&place.ty), &**inner) {
                    (Array(own, _), Array(wanted, None)) => self.inference.unify(&own, wanted),
                    (own, _) => self.inference.unify(&own, inner),
                };
                value = self.borrow(place, *unique);
                fits
            }
            _ => {
                value = self.kept_as(value, wanted);
                value = self.value(value);
                !matches!(value.ty, Fallible(..)) && self.inference.unify(&value.ty, wanted)
            }
        };
        // A value that is opaque already keeps its own remark.
        match value.expr.kind {
            ExprKind::Opaque { .. } | ExprKind::Call(Callee::Unknown { .. }, _) => {}
            _ if fits => {}
            _ => return self.opaque("a value of this type", vec![value], wanted.clone()),
        }
        self.retyped(value, wanted.clone())
    }
}
