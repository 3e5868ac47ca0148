//! Calls: to the crate's own functions, and to the few of the standard library that are followed.

use super::Lowerer;
use super::image::is_operation;
use super::infer::{Kind, OK, SOME, Type, UNIT};
use super::items::{Def, Namespace};
use super::term::{Term, address_of, range_of};
use crate::ir::{Callee, ExprKind, Intrinsic, Returns};

impl Lowerer<'_> {
    /// Whether an earlier pass found this to be a call that may compute on images.
    pub fn is_image_call(&self, expr: &syn::Expr) -> bool {
        self.memory.image_calls.contains(&address_of(expr))
    }

    fn note_image_call(&mut self, expr: &syn::Expr) {
        if self.memory.image_calls.insert(address_of(expr)) {
            self.inference.note_change();
        }
    }

    fn unknown_call(&mut self, name: String, inside: Vec<Term>) -> Term {
        let inside = self.opaque("a call", inside, Type::Other);
        let callee = Callee::Unknown {
            name: Some(name),
            returns: Returns::Once,
        };
        self.call(callee, vec![inside], Type::Other)
    }

    /// The function or constant that an `impl` of the crate has for a type, if only one can be meant.
    pub fn associated(&mut self, owner: &Type, name: &str) -> Def {
        let (items, owner) = (self.items, self.inference.settled(owner));
        let kind = |ty: &Type| match ty {
            Type::Image(_) | Type::View { .. } => Type::Image(Box::new(Type::Other)),
            ty => ty.clone(),
        };
        let mut found = Vec::new();
        for member in items.members.get(name).into_iter().flatten() {
            let own = member
                .context
                .self_type
                .map_or(Type::Other, |ty| self.written_in(ty, &member.context));
            let is_followed = member
                .of_trait
                .as_ref()
                .is_none_or(|it| items.traits.contains(it));
            match own {
                // An `impl` for every type, or for references, may be found first.
                Type::Other | Type::Ref(..) if member.of_trait.is_some() && is_followed => {
                    found.push(Def::Unknown)
                }
                _ if kind(&own) != kind(&owner) => {}
                // With other type arguments, the trait's own may be the one that is meant.
                _ if (items.defaults.contains(name) || items.macro_names.contains(name))
                    && !matches!(own, Type::Struct(at) if items.structs[at].0.generics.params.is_empty()) =>
                {
                    found.push(Def::Unknown)
                }
                _ => found.push(if is_followed {
                    member.def.clone()
                } else {
                    Def::Unknown
                }),
            }
        }
        let is_inherent = |at: &usize| {
            items.members[name]
                .iter()
                .any(|it| it.def == Def::Function(*at) && it.of_trait.is_none())
        };
        match &found[..] {
            // A trait's own body for the name may be the one that runs.
            [Def::Function(at)]
                if is_inherent(at) && items.trait_methods.get(name) == Some(&true) =>
            {
                Def::Unknown
            }
            [Def::Function(at)]
                if !is_inherent(at)
                    && !matches!(
                        owner,
                        Type::Struct(_) | Type::Enum(_) | Type::Image(_) | Type::View { .. }
                    ) =>
            {
                Def::Unknown
            }
            [only] => only.clone(),
            _ => Def::Unknown,
        }
    }

    fn own_call(&mut self, item: usize, arguments: Vec<Term>, expr: &syn::Expr) -> Term {
        let (parameters, result) = self.signature(item);
        if parameters.len() != arguments.len() {
            return self.opaque("a call with these arguments", arguments, Type::Other);
        }
        let is_image =
            |it: &Type| matches!(it, Type::Image(_) | Type::View { .. } | Type::Struct(_));
        if parameters.iter().any(|it| it.contains(&is_image)) {
            self.note_image_call(expr);
            self.memory
                .plain_calls
                .extend(result.is_plain().then(|| address_of(expr)));
        }
        let pairs = arguments.into_iter().zip(&parameters);
        let args = pairs
            .map(|(argument, ty)| self.coerced(argument, ty))
            .collect();
        let callee = Callee::Function(self.function_id(item));
        self.call(callee, args, result)
    }

    pub fn function_call(&mut self, call: &syn::ExprCall, expr: &syn::Expr) -> Term {
        let is_local = |path: &syn::Path| {
            path.get_ident()
                .is_some_and(|it| self.look_up(&it.to_string()).is_some())
        };
        let path = match &*call.func {
            syn::Expr::Path(it) if it.qself.is_none() && !is_local(&it.path) => &it.path,
            callee => {
                let inside = self.exprs(std::iter::once(callee).chain(&call.args));
                return self.opaque("a call of a closure", inside, Type::Other);
            }
        };
        let length = path.segments.len();
        let name = path.segments[length - 1].ident.to_string();
        let owner = if length > 1 {
            self.type_at(path, length - 1)
        } else {
            Type::Other
        };
        let arguments = self.exprs(&call.args);
        let mut arguments = match self.constructor(&owner, &name, arguments) {
            Ok(made) => return made,
            Err(arguments) => arguments,
        };
        let def = match owner {
            Type::Other => self
                .items
                .resolve(path, length, Namespace::Values, &self.context),
            Type::Int(_) | Type::Real(_) if name == "from" && arguments.len() == 1 => {
                return self.converted(arguments.remove(0), owner);
            }
            Type::Struct(_) | Type::Enum(_) => self.associated(&owner, &name),
            _ => Def::Unknown,
        };
        match (&def, def.in_std().as_deref(), arguments.len()) {
            (&Def::Function(item), ..) => self.own_call(item, arguments, expr),
            (_, Some("Err"), 1) => self.giving_up("Err", arguments),
            (_, Some(variant @ ("Ok" | "Some")), 1)
                if !matches!(arguments[0].ty, Type::Fallible(..) | Type::Never) =>
            {
                let value = self.value(arguments.remove(0));
                let ty = Type::Fallible(
                    Box::new(value.ty.clone()),
                    if variant == "Ok" { OK } else { SOME },
                );
                self.retyped(value, ty)
            }
            (_, Some("drop" | "mem::drop"), 1)
                if matches!(self.type_of(&arguments[0]), Type::Image(_)) =>
            {
                let value = Box::new(self.value(arguments.remove(0)).expr);
                self.term(ExprKind::Convert(value), UNIT)
            }
            (_, Some(which @ ("mem::swap" | "mem::replace")), 2) => {
                self.exchange(which == "mem::swap", arguments)
            }
            _ => self.unknown_call(name, arguments),
        }
    }

    fn exchange(&mut self, swaps: bool, mut arguments: Vec<Term>) -> Term {
        let Type::Ref(ty, _) = self.inference.shallow(&arguments[0].ty) else {
            return self.unknown_call("swap".to_owned(), arguments);
        };
        let second = if swaps {
            ty.clone().reference(true)
        } else {
            *ty.clone()
        };
        if !self.inference.unify(&arguments[1].ty, &second)
            || !self.inference.settled(&ty).is_plain()
        {
            return self.unknown_call("swap".to_owned(), arguments);
        }
        self.with([arguments.remove(0), arguments.remove(0)], |this, get| {
            let place = |this: &mut Self, number| {
                let operand = get(this, number);
                if number == 0 || swaps {
                    this.pointee(operand, *ty.clone())
                } else {
                    operand
                }
            };
            let old = place(this, 0);
            this.with([old], |this, get_old| {
                let (first, new) = (place(this, 0), place(this, 1));
                let (moved, old) = (this.assign(first, new).expr, get_old(this, 0));
                let last = match swaps {
                    true => {
                        let second = place(this, 1);
                        this.assign(second, old)
                    }
                    false => this.load(old),
                };
                this.term(ExprKind::Then(Box::new([moved, last.expr])), last.ty)
            })
        })
    }

    pub fn method_call(&mut self, call: &syn::ExprMethodCall, expr: &syn::Expr) -> Term {
        if let ("fold", [first, syn::Expr::Closure(step)]) =
            (&*call.method.to_string(), &Vec::from_iter(&call.args)[..])
            && step.inputs.len() == 2
            && !self.hoisted.contains_key(&address_of(&*call.receiver))
        {
            let result = self.fold(&call.receiver, first, step);
            if let Type::Image(_) = self.type_of(&result) {
                self.note_image_call(expr);
                self.memory.plain_calls.insert(address_of(expr));
            }
            return result;
        }
        let receiver = self.expr(&call.receiver);
        let mut operands = vec![self.peeled(receiver)];
        operands.extend(self.exprs(&call.args));
        let name = call.method.to_string();
        let own_text = range_of(&call.method).start..call.paren_token.span.close().byte_range().end;
        self.at(own_text, |this| {
            this.guess_receiver(&name, &operands);
            let operands = match this.known_method(call, &name, operands) {
                Ok(result) => {
                    if matches!(result.expr.kind, ExprKind::Call(Callee::Image(_), _)) {
                        this.note_image_call(expr);
                    }
                    return result;
                }
                Err(operands) => operands,
            };
            this.own_method(&name, operands, expr)
        })
    }

    /// A method of the runtime or of the standard library. Gives the operands back for any other.
    fn known_method(
        &mut self,
        call: &syn::ExprMethodCall,
        name: &str,
        mut operands: Vec<Term>,
    ) -> Result<Term, Vec<Term>> {
        let has_rival = self.items.trait_methods.contains_key(name);
        match (self.type_of(&operands[0]), name, operands.len()) {
            (Type::Image(_) | Type::View { .. }, ..) => {
                let depth = self.cast_depth(call);
                self.image_method(name, depth, operands)
            }
            _ if has_rival => Err(operands),
            (Type::Kernel, "mirrored", 1) => Ok(self.mirrored(operands.remove(0))),
            (Type::Int(_) | Type::Real(_), "into", 1) => {
                let wanted = self.inference.variable(&call.method, Kind::Guess);
                let converted = self.converted(operands.remove(0), self.inference.settled(&wanted));
                Ok(self.retyped(converted, wanted))
            }
            (Type::Int(_) | Type::Real(_), ..) => self.number_method(name, operands),
            (Type::Fallible(..), "unwrap", 1) | (Type::Fallible(..), "expect", 2)
                if call.args.iter().all(|it| matches!(it, syn::Expr::Lit(_))) =>
            {
                Ok(self.succeeded(operands.remove(0)))
            }
            (Type::Array(..), "len", 1) => {
                let array = vec![self.borrow(operands.remove(0), false)];
                Ok(self.intrinsic(Intrinsic::Length, array, Type::Int(self.size_type())))
            }
            _ => Err(operands),
        }
    }

    fn own_method(&mut self, name: &str, mut operands: Vec<Term>, expr: &syn::Expr) -> Term {
        let ty = operands[0].ty.clone();
        // An image has methods of its own that are not followed, and they come before a trait's.
        let is_hidden = self.pixel_type(&operands[0]).is_some()
            && (is_operation(name, operands.len() - 1)
                || IMAGE_METHODS.split_whitespace().any(|it| it == name));
        let item = match self.inference.settled(&ty).is_known() && !is_hidden {
            true => self.associated(&ty, name),
            false => Def::Unknown,
        };
        let Def::Function(item) = item else {
            return self.unknown_call(name.to_owned(), operands);
        };
        let Some(receiver) = self.items.functions[item].0.signature.receiver() else {
            return self.unknown_call(name.to_owned(), operands);
        };
        if let syn::ReceiverKind::Reference(.., unique) = &receiver.kind {
            let borrowed = self.borrow(operands.remove(0), unique.is_some());
            operands.insert(0, borrowed);
        }
        self.own_call(item, operands, expr)
    }
}

/// The methods of an image that run no operation.
const IMAGE_METHODS: &str = "as_c as_c_mut as_raw as_raw_mut as_view as_view_mut clone dimensions \
    get_pixel height into_raw pixels put_pixel rows rows_mut save stride to_image view view_mut width";
