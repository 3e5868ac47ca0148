//! The methods of `Option`.

use syn::Expr;

use super::Lowerer;
use super::statements::{NO_VALUE, as_statement};
use crate::frontend::rust::ClaimSubject;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::claims::{MethodCall, SelfKind};
use crate::frontend::rust::types::{BOOL, NONE, PRESENT, RustType};
use crate::ir::VarId;

/// Each with how it takes `self`, and for each argument whether that is a closure.
const METHODS: [(&str, SelfKind, &[bool]); 19] = [
    ("is_some", SelfKind::Shared, &[]),
    ("is_none", SelfKind::Shared, &[]),
    ("as_ref", SelfKind::Shared, &[]),
    ("as_mut", SelfKind::Unique, &[]),
    ("take", SelfKind::Unique, &[]),
    ("replace", SelfKind::Unique, &[false]),
    ("insert", SelfKind::Unique, &[false]),
    ("get_or_insert", SelfKind::Unique, &[false]),
    ("get_or_insert_with", SelfKind::Unique, &[true]),
    ("unwrap", SelfKind::Value, &[]),
    ("expect", SelfKind::Value, &[false]),
    ("unwrap_or", SelfKind::Value, &[false]),
    ("unwrap_or_else", SelfKind::Value, &[true]),
    ("map", SelfKind::Value, &[true]),
    ("map_or", SelfKind::Value, &[false, true]),
    ("map_or_else", SelfKind::Value, &[true, true]),
    ("is_some_and", SelfKind::Value, &[true]),
    ("is_none_or", SelfKind::Value, &[true]),
    ("copied", SelfKind::Value, &[]),
];

/// A call whose receiver and plain arguments have been evaluated.
struct OptionCall<'e> {
    /// Points at the `Option`.
    pointer: VarId,
    ty: RustType,
    /// The argument that is no closure.
    given: Option<VarId>,
    closures: Vec<&'e Expr>,
}

impl Lowerer<'_> {
    /// Whether the call has the name and the arguments of one of [`METHODS`].
    pub fn is_option_method(&self, call: &syn::ExprMethodCall) -> bool {
        let (name, count) = (call.method.to_string(), call.args.len());
        let is_listed = METHODS
            .iter()
            .any(|it| (it.0, it.2.len()) == (&name, count));
        let has_message = name != "expect" || matches!(call.args.first(), Some(Expr::Lit(_)));
        is_listed
            && has_message
            && call.turbofish.is_none()
            && !self.items.traits.have_method(&name, count)
    }

    /// A call of one of those, on what is an `Option` or leads to one.
    pub fn option_method(&mut self, call: &syn::ExprMethodCall) -> TypedExpr {
        let name = call.method.to_string();
        let &(_, takes, are_closures) = METHODS
            .iter()
            .find(|it| it.0 == name)
            .expect("it was looked up");
        self.block_expr(|this| {
            let mut types = Vec::new();
            let pointer = this.keep(|this| {
                let receiver = this.expr(&call.receiver);
                types.push(receiver.ty.clone());
                let mut ir = this.ir();
                let mut option = ir.autoderef(receiver);
                if takes == SelfKind::Value {
                    option = ir.value(option);
                }
                ir.borrow(option, takes == SelfKind::Unique)
            });
            let ty = this.ir().behind(pointer).ty;
            let ty = this.inference.shallow(&ty);
            let RustType::Optional(inner) = &ty else {
                let opaque = this.keep(|this| {
                    let mut operands = this.exprs(&call.args);
                    operands.push(this.ir().variable(pointer));
                    this.ir().unknown_call(&name, operands)
                });
                return (RustType::Other, Some(opaque));
            };
            if this.env.scope_of_unread_traits().is_some()
                && let Some(check) = this.prober().option_method_check(
                    &MethodCall { call, types },
                    takes,
                    are_closures,
                )
            {
                this.types().claim(ClaimSubject::Method, check);
            }
            let arguments = || call.args.iter().zip(are_closures);
            let plain = arguments().find(|it| !*it.1 && name != "expect");
            let given = plain.map(|(argument, _)| {
                this.keep(|this| {
                    let value = this.expr(argument);
                    if name == "map_or" {
                        value
                    } else {
                        this.ir().coerce(value, inner)
                    }
                })
            });
            let closures = arguments().filter(|it| *it.1).map(|it| it.0).collect();
            let option = OptionCall {
                pointer,
                ty,
                given,
                closures,
            };
            let result = this.option_result(&name, &option);
            (this.variables.ty(result).clone(), Some(result))
        })
    }

    fn held(&mut self, option: &OptionCall) -> TypedExpr {
        let whole = self.ir().behind(option.pointer);
        self.ir().payload(whole)
    }

    fn is_present(&mut self, option: &OptionCall) -> TypedExpr {
        let whole = self.ir().behind(option.pointer);
        self.ir().is_variant(whole, PRESENT)
    }

    /// The value of the argument, or else of the first closure.
    fn default_of(&mut self, option: &OptionCall) -> TypedExpr {
        match option.given {
            Some(given) => self.ir().variable(given),
            None => self.apply(option.closures[0], vec![]),
        }
    }

    /// Emits `*self = Some(default)`, or `*self = None`.
    fn emit_replacement(&mut self, option: &OptionCall, is_some: bool) {
        self.emit_expr(|this| {
            let fields = Vec::from_iter(is_some.then(|| this.default_of(option)));
            let mut ir = this.ir();
            let (new, place) = (
                ir.variant(&option.ty, fields.len(), fields),
                ir.behind(option.pointer),
            );
            ir.assign(place, new)
        });
    }

    fn either(
        &mut self,
        option: &OptionCall,
        some: impl FnOnce(&mut Self) -> TypedExpr,
        none: impl FnOnce(&mut Self, &RustType) -> TypedExpr,
    ) -> TypedExpr {
        let (test, some) = (self.is_present(option), some(self));
        let some = self.ir().value(some);
        let none = none(self, &some.ty);
        let none = self.ir().value(none);
        self.branch(test, some, none)
    }

    /// Emits what the method does, and a variable with its result.
    fn option_result(&mut self, name: &str, option: &OptionCall) -> VarId {
        if let "take" | "replace" = name {
            let old = self.keep(|this| this.ir().behind(option.pointer));
            self.emit_replacement(option, name == "replace");
            return old;
        }
        if name == "insert" {
            self.emit_replacement(option, true);
        } else if name.starts_with("get_or_insert") {
            let (start, test) = (self.points.start(), self.is_present(option));
            let (stays, fills) = (
                self.unit(),
                self.block_expr(|this| {
                    this.emit_replacement(option, true);
                    NO_VALUE
                }),
            );
            let filled = self.branch(test, stays, fills);
            self.emit(start, as_statement(filled.expr));
        }
        let mapped = |this: &mut Self| {
            let held = this.held(option);
            this.apply(option.closures[option.closures.len() - 1], vec![held])
        };
        let empty = |this: &mut Self, ty: &RustType| this.ir().variant(ty, NONE, vec![]);
        self.keep(|this| match name {
            "is_some" => this.is_present(option),
            "is_none" => {
                let is_some = this.is_present(option);
                this.ir().not(is_some)
            }
            "unwrap" | "expect" => {
                let whole = this.ir().behind(option.pointer);
                this.ir().unwrapped(whole)
            }
            "unwrap_or" | "unwrap_or_else" => this.either(
                option,
                |this| this.held(option),
                |this, _| this.default_of(option),
            ),
            "map_or" | "map_or_else" => {
                this.either(option, mapped, |this, _| this.default_of(option))
            }
            "is_some_and" | "is_none_or" => this.either(option, mapped, |this, _| {
                this.ir().int((name == "is_none_or").into(), BOOL)
            }),
            "as_ref" | "as_mut" | "copied" | "map" => {
                let some = |this: &mut Self| {
                    let value = if name == "map" {
                        mapped(this)
                    } else {
                        this.held(option)
                    };
                    let value = match name {
                        "map" => value,
                        "copied" => this.ir().autoderef(value),
                        _ => this.ir().borrow(value, name == "as_mut"),
                    };
                    this.ir().some(value)
                };
                this.either(option, some, empty)
            }
            _ => {
                let held = this.held(option);
                this.ir().borrow(held, true)
            }
        })
    }
}
