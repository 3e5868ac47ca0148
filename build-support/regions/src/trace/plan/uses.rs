//! How statements use images: which they read or overwrite, and which may then be reached in other ways.

use super::callees::{CalleeKind, Callees};
use super::effects::{indexed_array, tested_for_pixels};
use super::liveness::{Liveness, Set, Transfer};
use crate::frontend::cpp::tree::{
    Call, Expr, ExprKind, FunctionId, Origin, Stmt, StmtKind, Ty, Unit, VariableId,
};
use crate::library::opencv::api::{self, Meaning, without_casts};

/// Each allows all that those before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Header,
    Pixels,
    /// Another header, or a pointer, may lead to its pixels afterwards.
    Shared,
    /// Its own address may be kept.
    Escapes,
}

/// What a function does with an image that it is given.
#[derive(Clone, Copy)]
pub struct ParameterUse {
    most: Use,
    /// On every path, its pixels are replaced before they are read.
    pub is_overwritten: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Mentions {
    /// Their pixels may be read.
    pub read: Set,
    pub shared: Set,
    pub escaped: Set,
    /// They are named more than once, in ways that may read them.
    pub repeated: Set,
}

/// Some variables that hold images.
pub struct Images<'a> {
    unit: &'a Unit,
    callees: &'a Callees<'a>,
    /// By their bits.
    pub variables: Vec<VariableId>,
}

impl<'a> Images<'a> {
    pub fn new(unit: &'a Unit, callees: &'a Callees<'a>, mut variables: Vec<VariableId>) -> Self {
        variables.truncate(Set::BITS as usize);
        Images {
            unit,
            callees,
            variables,
        }
    }

    /// The local images of a function, which has this body.
    pub fn local(unit: &'a Unit, callees: &'a Callees<'a>, id: FunctionId, body: &Stmt) -> Self {
        let mut variables = unit[id].parameters.clone();
        body.walk(&mut |stmt| variables.extend(stmt.declared().into_iter().flatten()));
        variables.retain(|&it| {
            let it = &unit[it];
            it.owner == Some(id)
                && !it.is_reference
                && it.is_accounted_for
                && !it.name.is_empty()
                && api::holds_images(&it.ty)
        });
        Images::new(unit, callees, variables)
    }

    pub fn bit(&self, variable: VariableId) -> Set {
        (self.variables.iter().position(|&it| it == variable)).map_or(0, |at| 1 << at)
    }

    pub fn set_of(&self, variables: &[VariableId]) -> Set {
        variables.iter().fold(0, |all, &it| all | self.bit(it))
    }

    pub fn such_that(&self, holds: impl Fn(VariableId) -> bool) -> Set {
        self.set_of(&Vec::from_iter(
            self.variables.iter().copied().filter(|&it| holds(it)),
        ))
    }

    /// The local ones that a statement declares.
    pub fn declared(&self, stmt: &Stmt) -> Set {
        let all = stmt.declared();
        self.such_that(|it| all.contains(&Some(it)) && self.unit[it].owner.is_some())
    }

    /// In the expressions that a statement evaluates itself.
    pub fn mentions(&self, stmt: &Stmt) -> Mentions {
        let mut found = Mentions::default();
        match &stmt.kind {
            StmtKind::Expr(expr) => self.visit(expr, Use::Header, &mut found),
            StmtKind::Declare(all) => {
                for (variable, value) in all {
                    let is_value = variable.is_some_and(|it| {
                        !self.unit[it].is_reference && !api::is_proxy(&self.unit[it].ty)
                    });
                    if let Some(value) = value {
                        self.visit(
                            value,
                            if is_value { Use::Shared } else { Use::Escapes },
                            &mut found,
                        );
                        if !is_fresh(value) {
                            found.shared |= variable.map_or(0, |it| self.bit(it));
                        }
                    }
                }
            }
            _ => {
                let all = stmt.expressions().into_iter();
                all.for_each(|it| self.visit(it, Use::Escapes, &mut found));
                found.shared |= self.set_of(&Vec::from_iter(stmt.declared().into_iter().flatten()));
            }
        }
        found
    }

    pub fn mentions_in(&self, expr: &Expr) -> Mentions {
        let mut found = Mentions::default();
        self.visit(expr, Use::Escapes, &mut found);
        found
    }

    /// `used` is what becomes of the expression's value.
    fn visit(&self, expr: &Expr, used: Use, found: &mut Mentions) {
        match &expr.kind {
            ExprKind::Member(object, field) if self.bit(*field) != 0 && !object.is_this() => {
                found.escaped |= self.bit(*field);
                self.visit(object, Use::Escapes, found);
            }
            ExprKind::Variable(variable) | ExprKind::Member(_, variable)
                if self.bit(*variable) != 0 =>
            {
                let bit = |least: Use| {
                    if used >= least {
                        self.bit(*variable)
                    } else {
                        0
                    }
                };
                found.repeated |= found.read & bit(Use::Pixels);
                found.read |= bit(Use::Pixels);
                found.shared |= bit(Use::Shared);
                found.escaped |= bit(Use::Escapes);
            }
            _ if let Some(image) = tested_for_pixels(self.unit, expr) => {
                self.visit(image, Use::Header, found)
            }
            ExprKind::Member(object, field) if api::is_image(&object.ty) => {
                let is_size = ["rows", "cols", "dims", "size", "step", "flags"]
                    .contains(&&*self.unit[*field].name);
                self.visit(
                    object,
                    if is_size { Use::Header } else { Use::Shared },
                    found,
                );
            }
            // It is a pointer to the headers of an array.
            ExprKind::Cast(inner) if expr.ty == Ty::Pointer && used > Use::Pixels => {
                self.visit(inner, Use::Escapes, found)
            }
            ExprKind::Cast(inner) => self.visit(inner, used, found),
            ExprKind::Index(parts) if let Some(array) = indexed_array(&parts[0]) => {
                self.visit(array, used, found);
                self.visit(&parts[1], Use::Escapes, found);
            }
            ExprKind::Conditional(parts) => parts.iter().for_each(|it| self.visit(it, used, found)),
            ExprKind::List(items) if api::holds_images(&expr.ty) => {
                // A reference may be bound to the one item in the braces.
                let used = used.max(Use::Shared);
                items.iter().for_each(|it| self.visit(it, used, found));
            }
            ExprKind::Call(call) => self.visit_call(expr, call, used, found),
            _ => (expr.children().into_iter()).for_each(|it| self.visit(it, Use::Escapes, found)),
        }
    }

    fn visit_call(&self, expr: &Expr, call: &Call, used: Use, found: &mut Mentions) {
        let meaning = api::meaning(call, &expr.ty);
        let (class, name) = api::name_parts(call);
        let refers =
            call.callee.returns_reference && api::holds_images(&expr.ty) || api::is_proxy(&expr.ty);
        let is_method_of_image = call.object.as_ref().is_some_and(|it| api::is_image(&it.ty));
        let is_resizing =
            ["clear", "reserve", "resize"].contains(&name) && call.arguments.len() < 2;
        for (at, operand) in call.operands().enumerate() {
            let own = match meaning {
                Meaning::Listed(_) | Meaning::Evaluates => Use::Pixels,
                Meaning::Folds(_) if used <= Use::Pixels => Use::Pixels,
                Meaning::Queries => Use::Header,
                _ if ["release", "create"].contains(&name) && is_method_of_image => Use::Header,
                Meaning::Frees if class == "std::vector" && is_resizing => Use::Header,
                Meaning::Inert if name == "data" && used <= Use::Pixels => Use::Pixels,
                Meaning::Inert if name == "data" => Use::Escapes,
                Meaning::Inert if refers || class.starts_with("std::") && expr.ty.is_number() => {
                    Use::Header
                }
                Meaning::Inert if class == "cv::MatSize" || class == "cv::MatShape" => Use::Header,
                // OpenCV keeps headers, and never the address of one.
                Meaning::Unknown if call.callee.origin == Origin::Library => {
                    let is_function = call.object.is_none() && !call.callee.is_constructor;
                    match is_function && api::is_proxy(&operand.ty) {
                        true => Use::Pixels,
                        false if operand.ty == Ty::Pointer => Use::Escapes,
                        false => Use::Shared,
                    }
                }
                Meaning::Unknown => self.by_own_function(call, at).most,
                _ => Use::Shared,
            };
            let is_result = refers && (at == 0 || matches!(meaning, Meaning::Unknown));
            self.visit(operand, if is_result { own.max(used) } else { own }, found);
        }
    }

    /// What one of the program's functions does with operand `at`.
    fn by_own_function(&self, call: &Call, at: usize) -> ParameterUse {
        let id = (call.function).filter(|&it| self.callees.kind(it) != CalleeKind::Opaque);
        let parameter = (id.zip(at.checked_sub(call.object.is_some().into())))
            .and_then(|(id, at)| Some((id, *self.unit[id].parameters.get(at)?)));
        let only = |most| ParameterUse {
            most,
            is_overwritten: false,
        };
        let Some((id, parameter)) = parameter.filter(|it| self.unit[it.1].is_accounted_for) else {
            return only(Use::Escapes);
        };
        if !self.unit[parameter].is_reference && api::holds_images(&self.unit[parameter].ty) {
            return only(Use::Shared);
        }
        if let Some(&known) = self.callees.parameters.borrow().get(&parameter) {
            return known;
        }
        let body = self.callees.body(id).expect("it is not opaque");
        let (inside, mut most) = (
            Images::new(self.unit, self.callees, vec![parameter]),
            Use::Pixels,
        );
        body.walk(&mut |stmt| {
            let found = inside.mentions(stmt);
            most = most.max(match (found.escaped, found.shared) {
                (0, 0) => Use::Pixels,
                (0, _) => Use::Shared,
                _ => Use::Escapes,
            });
        });
        let live = Liveness::new(body, 1, &|it| inside.transfer(it)).at(body);
        let found = ParameterUse {
            most,
            is_overwritten: most == Use::Pixels
                && self.unit[parameter].is_reference
                && live.before == 0,
        };
        self.callees
            .parameters
            .borrow_mut()
            .insert(parameter, found);
        found
    }

    /// Whether a call replaces all the pixels of operand `at`.
    fn overwrites(&self, expr: &Expr, call: &Call, at: usize) -> bool {
        match api::meaning(call, &expr.ty) {
            // Given an empty image, it leaves its output alone.
            Meaning::Listed(row) if row.name == "equalizeHist" => false,
            Meaning::Listed(row) => {
                let mask = row
                    .signature
                    .find('K')
                    .and_then(|at| call.operands().nth(at));
                let is_absent =
                    |it: &Expr| it.call().is_some_and(|it| it.callee.name == "cv::noArray");
                mask.is_none_or(|it| is_absent(without_casts(it)))
                    && row.signature.find('O') == Some(at)
            }
            Meaning::Frees => {
                at == 0 && ["operator=", "release"].contains(&api::name_parts(call).1)
            }
            Meaning::Unknown => self.by_own_function(call, at).is_overwritten,
            _ => false,
        }
    }

    /// The bit of an image that is passed whole.
    fn passed(&self, operand: &Expr) -> Set {
        let operand = without_casts(operand);
        match &operand.kind {
            ExprKind::Variable(variable) => self.bit(*variable),
            ExprKind::Member(_, field) => self.bit(*field),
            ExprKind::Call(proxy) if proxy.callee.is_constructor && api::is_proxy(&operand.ty) => {
                proxy.arguments.first().map_or(0, |it| self.passed(it))
            }
            _ => 0,
        }
    }

    pub fn transfer(&self, stmt: &Stmt) -> Transfer {
        let Mentions { read, repeated, .. } = self.mentions(stmt);
        let mut overwritten = 0;
        if let StmtKind::Expr(expr) = &stmt.kind
            && let Some(call) = without_casts(expr).call()
        {
            for (at, operand) in call.operands().enumerate() {
                let bit = self.passed(operand);
                if bit != 0 && self.overwrites(expr, call, at) {
                    overwritten |= bit;
                }
            }
        }
        Transfer {
            read: read & !overwritten | repeated,
            killed: overwritten | self.declared(stmt),
        }
    }
}

/// Whether an initialiser gives a variable no buffer, or one that nothing else has.
pub fn is_fresh(value: &Expr) -> bool {
    let value = without_casts(value);
    value
        .call()
        .is_some_and(|call| match api::meaning(call, &value.ty) {
            Meaning::Listed(row) => row.returns_image(),
            Meaning::Evaluates => true,
            _ if !call.callee.is_constructor || call.callee.origin == Origin::Own => false,
            _ => call.arguments.iter().all(|it| {
                it.ty.is_number()
                    || api::is_value_type(&it.ty)
                    || it.ty.name() == "std::allocator"
                    || is_fresh(it)
            }),
        })
}
