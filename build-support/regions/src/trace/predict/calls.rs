//! Calls of the program's own functions, and of those whose bodies are not in sight.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::memory::{Place, Root, Value};
use super::state::Cut;
use super::{Frame, Predictor, Run};
use crate::frontend::cpp::tree::{Call, Expr, FunctionId, Origin, Passing, Ty};
use crate::library::opencv::api::{
    self, KEEP_IMAGE, KEEP_TYPE, MAKE_COLOUR, MAKE_GREY, Meaning, is_among,
};
use crate::library::opencv::{Image, PixelType, TypeSet};
use crate::region::limits::CALL_DEPTH;
use crate::trace::plan::key;

impl Predictor<'_> {
    /// Whether calls may wait in a function.
    pub(super) fn has_image_work(&self, id: FunctionId) -> bool {
        let changes = self
            .plan
            .functions
            .get(&id)
            .into_iter()
            .flat_map(|it| it.changes());
        changes.into_iter().any(|(_, it)| it.may_defer())
    }
}

impl Run<'_> {
    pub(super) fn call(&mut self, expr: &Expr, call: &Call) -> Option<Place> {
        let places = self.operands(call)?;
        let known = match api::meaning(call, &expr.ty) {
            Meaning::Listed(row) => return self.listed(expr, call, row, &places),
            Meaning::Folds(_) => self.fold(expr, call, &places),
            Meaning::Evaluates => Some(self.evaluated(expr, &places[0])),
            Meaning::Queries | Meaning::Inert | Meaning::Frees | Meaning::Retypes => {
                self.harmless(expr, call, &places)
            }
            Meaning::Prints => None,
            Meaning::Unknown if api::never_returns(expr) => return None,
            Meaning::Unknown => match call.function {
                Some(id) if self.is_worth_running(id, call) => {
                    return self.own_call(expr, call, id, &places);
                }
                _ => Some(self.unknown_call(expr, call, &places)),
            },
        };
        Some(known.unwrap_or_else(|| self.unknown(&expr.ty, expr.span)))
    }

    /// Runs them in the order that the compiler does, since the calls in them are recorded in it.
    fn operands(&mut self, call: &Call) -> Option<Vec<Place>> {
        let name = api::name_parts(call).1;
        let operator = name.strip_prefix("operator").filter(|it| *it != "()");
        let is_assignment = |it: &str| it.ends_with('=') && !is_among(it, "== != <= >=");
        let mut order = Vec::from_iter(call.operands().enumerate());
        match operator {
            Some(it) if is_assignment(it) => order.reverse(),
            Some("<<" | ">>" | "," | "[]") => {}
            _ if self.predictor.source.evaluates_backwards => {
                order[usize::from(call.object.is_some() && operator.is_none())..].reverse();
            }
            _ => {}
        }
        let places = order.into_iter().map(|(at, it)| Some((at, self.expr(it)?)));
        Some(
            places
                .collect::<Option<BTreeMap<_, _>>>()?
                .into_values()
                .collect(),
        )
    }

    fn is_worth_running(&self, id: FunctionId, call: &Call) -> bool {
        let function = &self.unit[id];
        let is_running = (function.parameters.iter())
            .any(|&it| self.state.memory.0.contains_key(&Root::Variable(it)));
        let is_small = function.span.range().len() < 2000;
        self.predictor.plan.functions.contains_key(&id)
            && self.frame.depth < CALL_DEPTH.min(8)
            && !is_running
            && id != self.frame.function
            && !call.callee.is_constructor
            && (self.predictor.has_image_work(id) || is_small)
    }

    fn own_call(
        &mut self,
        expr: &Expr,
        call: &Call,
        id: FunctionId,
        places: &[Place],
    ) -> Option<Place> {
        let (object, arguments) = places.split_at(call.object.is_some().into());
        for (&parameter, place) in self.unit[id].parameters.iter().zip(arguments) {
            self.bind(parameter, place);
        }
        let is_lambda = call.object.as_ref().is_some_and(|it| {
            it.ty.name().is_empty()
                || call.callee.name.ends_with("operator()")
                    && self.unit[id].name == self.unit[self.frame.function].name
        });
        let is_root = self.predictor.has_image_work(id) && !self.nests;
        let frame = Frame {
            function: id,
            this: object
                .first()
                .filter(|_| !is_lambda)
                .unwrap_or(&self.frame.this)
                .clone(),
            depth: self.frame.depth + 1,
            root: if is_root { id } else { self.frame.root },
            statement: self.frame.statement,
        };
        let seen = (key(expr), self.guesses.made[..self.guesses.used].to_vec());
        let returns = match self.guesses.returns.get(&seen) {
            Some(known) => known.clone(),
            None => Rc::new(self.predictor.function(vec![self.state.clone()], &frame)),
        };
        self.guesses.returns.insert(seen, returns.clone());
        (!returns.is_empty()).then_some(())?;
        self.state = returns[self.guesses.choose(returns.len())].clone();
        if is_root {
            self.state.close(Cut::End, id);
        }
        Some(
            match self.state.memory.0.remove(&Root::Returned(frame.depth)) {
                Some(Value::Pointer(place)) if self.unit[id].returns_reference => place,
                Some(value) => self.temporary(value),
                None => self.unknown(&expr.ty, expr.span),
            },
        )
    }

    /// Forgets what code that is not in sight may have changed of an operand.
    pub(super) fn clobber(&mut self, place: &Place, operand: &Expr, may_keep: bool) {
        let ty = match operand.kind {
            crate::frontend::cpp::tree::ExprKind::Variable(id) => &self.unit[id].ty,
            _ => &operand.ty,
        };
        if api::holds_images(ty) {
            let mut value = Value::unknown(ty, self.fresh(operand.span));
            value.change_images(&mut |it| it.iter_mut().for_each(|it| it.is_foreign = may_keep));
            self.state.memory.set(place, value);
        } else if *ty != Ty::Pointer && !api::is_proxy(ty) {
            self.doubt(place, operand);
        }
    }

    pub(super) fn unknown_call(&mut self, expr: &Expr, call: &Call, places: &[Place]) -> Place {
        let (class, name) = api::name_parts(call);
        let is_library = call.callee.origin == Origin::Library;
        let mut first_input = None;
        let objects = call.object.iter().map(|_| {
            if call.callee.is_const_method {
                Passing::ConstReference
            } else {
                Passing::Reference
            }
        });
        let passings = objects.chain(call.callee.parameters.iter().map(|it| it.passing));
        for ((operand, place), passing) in call.operands().zip(places).zip(passings) {
            let is_output = operand.ty.name().ends_with("OutputArray");
            let target = match api::is_proxy(&operand.ty) || operand.ty == Ty::Pointer {
                true => self.pointee(place),
                false => place.clone(),
            };
            let is_changed =
                is_output || passing == Passing::Reference || operand.ty == Ty::Pointer;
            let Some(Value::Image(image)) = self.state.memory.get(&target).cloned() else {
                if is_changed && self.state.memory.get(&target).is_some() {
                    let salt = self.fresh(operand.span);
                    let value = self
                        .state
                        .memory
                        .entry(&target, |_| unreachable!("it is there"));
                    value.doubt(salt);
                    value.change_images(&mut |it| *it = Some(Image::unknown(salt)));
                }
                continue;
            };
            if let Some(image) = image.as_ref().filter(|_| !is_library) {
                self.state
                    .memory
                    .refine(image.view, |it| it.is_foreign = true);
            }
            if !is_changed || is_library && (is_among(name, KEEP_IMAGE) || class == "cv::Mat") {
                first_input = first_input.or(image);
                continue;
            }
            let types = match name {
                _ if !is_library => image.map_or(TypeSet::ANY, |it| it.types),
                _ if is_among(name, KEEP_TYPE) => {
                    first_input.as_ref().map_or(TypeSet::ANY, |it| it.types)
                }
                _ if is_among(name, MAKE_GREY) => TypeSet::of([PixelType::GREY]),
                _ if is_among(name, MAKE_COLOUR) => {
                    TypeSet::of([PixelType::COLOUR, PixelType::GREY])
                }
                _ => TypeSet::ANY,
            };
            let image = Image {
                types,
                is_foreign: !is_library || call.object.is_some(),
                ..Image::unknown(self.fresh(operand.span))
            };
            self.state.memory.set(&target, Value::Image(Some(image)));
        }
        // What the function has put into members and globals may have changed.
        let salt = self.fresh(expr.span);
        for (root, value) in self.state.memory.0.iter_mut().filter(|_| !is_library) {
            if matches!(root, Root::Outside(_)) {
                doubt_variables(self.unit, value, salt);
            } else if matches!(root, Root::Variable(id) if self.unit[*id].owner.is_none() && !self.unit[*id].is_const)
            {
                value.doubt(salt);
            }
        }
        let result = self.unknown(&expr.ty, expr.span);
        if call.callee.name == "cv::imread" {
            let types = match self.number_at(&places[1]).known() {
                Some(0.0) => TypeSet::of([PixelType::GREY]),
                Some(1.0) => TypeSet::of([PixelType::COLOUR]),
                _ => TypeSet::ANY,
            };
            let value = self
                .state
                .memory
                .entry(&result, |_| unreachable!("it was just made"));
            value.change_images(&mut |it| {
                it.iter_mut()
                    .for_each(|it| (it.types, it.is_foreign) = (types, false))
            });
        }
        match call.callee.returns_reference
            && call.callee.name.contains("operator")
            && !places.is_empty()
            && !api::is_image(&expr.ty)
        {
            true => Root::Outside(salt).into(),
            false => result,
        }
    }
}

/// Doubts the parts of an object that are not `const`.
fn doubt_variables(unit: &crate::frontend::cpp::tree::Unit, value: &mut Value, salt: u64) {
    let Value::Object(_, parts) = value else {
        return value.doubt(salt);
    };
    for (part, value) in parts {
        if !matches!(part, super::memory::Part::Field(id) if unit[*id].is_const) {
            doubt_variables(unit, value, super::memory::symbol((salt, part)));
        }
    }
}
