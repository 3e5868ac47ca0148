//! The methods that code at each pixel calls on a pixel, on its channels and on ranges.

use syn::Expr;

use super::Lowerer;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::types::{BOOL, I32, RustType, U32};
use crate::ir::VarId;
use crate::library::imageproc::{GREY_DIVISOR, GREY_WEIGHTS};
use freia_graph::{Arith, Depth};

impl Lowerer<'_> {
    pub(super) fn note_if_channels(&mut self, expr: &Expr, value: &TypedExpr) {
        let has_channels = match self.type_of(value) {
            RustType::Array(element, Some(1..=4)) => {
                element.is_number() && self.env.is_at_a_pixel()
            }
            ty => ty.format().is_some(),
        };
        if has_channels {
            self.hints.note(expr, Hint::Channels);
        }
    }

    /// A call of one of those methods, unless some other trait may have one of its name.
    pub(super) fn pixel_method(&mut self, call: &syn::ExprMethodCall) -> Option<TypedExpr> {
        let (name, arguments) = (call.method.to_string(), Vec::from_iter(&call.args));
        if self.env.scope_of_unread_traits().is_some()
            || self.items.traits.have_method(&name, arguments.len())
            || call.turbofish.is_some()
        {
            return None;
        }
        let has_channels = self.hints.has(&*call.receiver, Hint::Channels);
        match (&*name, &*call.receiver, &arguments[..]) {
            ("contains", Expr::Paren(range), [item]) if self.env.is_at_a_pixel() => {
                self.contains(&range.expr, item)
            }
            ("map" | "apply", whole, [function]) if has_channels => {
                Some(self.each_channel(whole, function, name == "apply"))
            }
            ("to_luma", pixel, []) if has_channels => Some(self.grey_of(pixel)),
            _ => None,
        }
    }

    /// `(low..high).contains(&item)`
    fn contains(&mut self, range: &Expr, item: &Expr) -> Option<TypedExpr> {
        let Expr::Range(range) = range else {
            return None;
        };
        let operands = [range.start.as_deref()?, range.end.as_deref()?, item];
        let upper = match range.limits {
            syn::RangeLimits::HalfOpen(_) => "<",
            syn::RangeLimits::Closed(_) => "<=",
        };
        Some(self.block_expr(|this| {
            let [low, high, item] = operands.map(|it| this.keep(|this| this.expr(it)));
            let is_inside = this.keep(|this| {
                let mut ir = this.ir();
                let [above, below] =
                    [("<=", low, item), (upper, item, high)].map(|(sign, left, right)| {
                        let (left, right) = (ir.variable(left), ir.variable(right));
                        ir.compare(sign, left, right)
                    });
                ir.and(above, below)
            });
            (BOOL, Some(is_inside))
        }))
    }

    /// Emits a variable that points at a pixel or an array, and gives the type of that.
    fn keep_channels(&mut self, whole: &Expr) -> (VarId, RustType) {
        let pointer = self.keep_pointer(|this| {
            let whole = this.expr(whole);
            this.ir().autoderef(whole)
        });
        let ty = self.inference.shallow(self.variables.ty(pointer));
        (pointer, self.inference.shallow(ty.referent()))
    }

    fn channel_behind(&mut self, pointer: VarId, at: usize) -> TypedExpr {
        let mut ir = self.ir();
        let (pointer, index) = (ir.variable(pointer), ir.int(at as i128, I32));
        let whole = ir.autoderef(pointer);
        match ir.inference.shallow(&whole.ty) {
            RustType::Array(element, _) => ir.element(whole, index, *element),
            _ => ir.channel(whole, index),
        }
    }

    /// `map`, or `apply` if the results replace the channels.
    fn each_channel(&mut self, whole: &Expr, function: &Expr, is_in_place: bool) -> TypedExpr {
        self.without_sites(|this| {
            this.block_expr(|this| {
                let (pointer, ty) = this.keep_channels(whole);
                let (count, is_pixel) = match this.inference.resolved(&ty) {
                    RustType::Array(_, Some(count)) => (count, false),
                    ty => (ty.channels().map_or(1, |it| it.1), true),
                };
                // `map` on an array takes a copy, which its closure cannot change.
                let old = Vec::from_iter(
                    (0..count).map(|at| this.keep(|this| this.channel_behind(pointer, at))),
                );
                let new = Vec::from_iter(old.iter().map(|&old| {
                    this.keep(|this| {
                        let old = this.ir().variable(old);
                        let (sample, new) = (old.ty.clone(), this.apply(function, vec![old]));
                        if is_pixel {
                            this.ir().coerce(new, &sample)
                        } else {
                            new
                        }
                    })
                }));
                let result = this.keep(|this| {
                    let mut ir = this.ir();
                    let new = Vec::from_iter(new.iter().map(|&it| ir.variable(it)));
                    if !ir.type_of(&new[0]).is_number() {
                        return ir.unknown("a `map` to this type", new);
                    }
                    let array = RustType::Array(Box::new(new[0].ty.clone()), Some(count));
                    let array = ir.parts(new, array);
                    if is_pixel {
                        ir.parts(vec![array], ty)
                    } else {
                        array
                    }
                });
                if !is_in_place {
                    return (this.variables.ty(result).clone(), Some(result));
                }
                this.emit_expr(|this| {
                    let mut ir = this.ir();
                    let (pointer, result) = (ir.variable(pointer), ir.variable(result));
                    let place = ir.autoderef(pointer);
                    ir.assign(place, result)
                });
                super::statements::NO_VALUE
            })
        })
    }

    /// `to_luma`, on unsigned integers.
    fn grey_of(&mut self, pixel: &Expr) -> TypedExpr {
        self.block_expr(|this| {
            let (pointer, ty) = this.keep_channels(pixel);
            let format = this.inference.resolved(&ty).format();
            let grey = this.keep(|this| {
                let Some(format) = format.filter(|it| matches!(it.depth, Depth::U8 | Depth::U16))
                else {
                    let pixel = vec![this.ir().variable(pointer)];
                    return this.ir().unknown("`to_luma` on this type", pixel);
                };
                let (sample, mut level) = (RustType::of_depth(format.depth), this.ir().int(0, U32));
                for (at, weight) in GREY_WEIGHTS.into_iter().enumerate() {
                    let channel =
                        this.channel_behind(pointer, if format.channels < 3 { 0 } else { at });
                    let mut ir = this.ir();
                    let (channel, weight) = (ir.convert(channel, U32), ir.int(weight, U32));
                    let term = ir.arith(Arith::Mul, channel, weight, U32);
                    level = ir.arith(Arith::Add, level, term, U32);
                }
                let mut ir = this.ir();
                let divisor = ir.int(GREY_DIVISOR, U32);
                let level = ir.arith(Arith::Div, level, divisor, U32);
                let level = ir.convert(level, sample.clone());
                let array = ir.parts(
                    vec![level],
                    RustType::Array(Box::new(sample.clone()), Some(1)),
                );
                ir.parts(vec![array], RustType::pixel(sample, 1))
            });
            (this.variables.ty(grey).clone(), Some(grey))
        })
    }
}
