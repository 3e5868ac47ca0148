//! Code that runs at each pixel of an image: the closure of a map or of `from_fn`, and two nested
//! loops over `x` and `y`. Each becomes one loop of the IR, whose test is [`Intrinsic::NextPixel`].

use syn::Expr;

use super::Lowerer;
use super::buffer_calls::BufferCall;
use super::statements::NO_VALUE;
use crate::frontend::rust::OVERFLOW;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::items::Def;
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::syntax::range_of;
use crate::frontend::rust::types::{BOOL, RustType, TypeVarKind, U32};
use crate::ir::{Intrinsic, Loop, StmtKind, VarId};
use crate::library::imageproc::{Mapping, Pixels};

/// The name that a `for` binds, and the end of its range, if it is `for name in 0..end`.
fn counts_from_zero(it: &syn::ExprForLoop) -> Option<(&syn::Ident, &Expr)> {
    let (syn::Pat::Ident(name), Expr::Range(range)) = (&*it.pat, &*it.expr) else {
        return None;
    };
    let Expr::Lit(first) = range.start.as_deref()? else {
        return None;
    };
    let is_zero =
        matches!(&first.lit, syn::Lit::Int(it) if ["0", "0u32"].contains(&&*it.to_string()));
    let is_plain = matches!(range.limits, syn::RangeLimits::HalfOpen(_)) && name.by_ref.is_none();
    (is_zero && is_plain).then_some((&name.ident, range.end.as_deref()?))
}

impl Lowerer<'_> {
    /// Emits a variable that holds a value.
    pub(super) fn keep(&mut self, value: impl FnOnce(&mut Self) -> TypedExpr) -> VarId {
        let (start, value) = (self.points.start(), value(self));
        let var = self.ir().spill(value);
        self.emit(start, StmtKind::Declare(vec![var]));
        var
    }

    /// Emits a variable that points at an image.
    pub(super) fn keep_pointer(&mut self, image: impl FnOnce(&mut Self) -> TypedExpr) -> VarId {
        self.keep(|this| {
            let image = image(this);
            this.ir().borrow(image, false)
        })
    }

    pub(super) fn size_behind(&mut self, pointer: VarId) -> [TypedExpr; 2] {
        self.ir().size_of(|ir| ir.variable(pointer))
    }

    /// The type of the pixels behind such a pointer.
    pub(super) fn pixel_behind(&self, pointer: VarId) -> RustType {
        let image = self.inference.resolved(self.variables.ty(pointer));
        image
            .referent()
            .buffer_pixel()
            .cloned()
            .unwrap_or(RustType::Other)
    }

    /// The place of the current pixel of the image behind a pointer, or of its current channel.
    pub(super) fn current(&mut self, pointer: VarId, is_by_channel: bool) -> TypedExpr {
        let mut ir = self.ir();
        let (image, position) = (ir.variable(pointer), [0, 1].map(|axis| ir.position(axis)));
        let pixel = ir.pixel_at(image, position);
        if !is_by_channel {
            return pixel;
        }
        let index = ir.position(2);
        ir.channel(pixel, index)
    }

    /// Emits a loop over the pixels of an image of the size that `size` gives. With `by_channel`, it
    /// runs for each channel of the image behind that pointer. As written, a loop that `is_over_slices`
    /// has no bounds to check and no `Vec` to make at each pixel.
    pub(super) fn pixel_loop(
        &mut self,
        size: impl FnOnce(&mut Self) -> [TypedExpr; 2],
        by_channel: Option<VarId>,
        is_over_slices: bool,
        body: impl FnOnce(&mut Self),
    ) {
        let start = self.points.start();
        let mut bounds = Vec::from(size(self));
        bounds.push(
            match by_channel.map(|it| self.pixel_behind(it).channels().map(|it| it.1)) {
                None => self.ir().int(1, U32),
                Some(Some(count)) => self.ir().int(count as i128, U32),
                Some(None) => self.ir().opaque("a pixel of this type", vec![], U32),
            },
        );
        bounds.push(self.ir().int(is_over_slices.into(), U32));
        let test = self
            .ir()
            .intrinsic(Intrinsic::NextPixel(OVERFLOW), bounds, BOOL);
        let body = self.with_env(self.env.at_a_pixel(), |this| {
            this.without_sites(|this| this.scope(body))
        });
        let looped = Loop {
            init: None,
            test: Some(test.expr),
            tests_first: true,
            body,
            step: None,
        };
        self.emit(start, StmtKind::Loop(Box::new(looped)));
    }

    /// Calls a closure, or a function that is named in its place.
    pub(super) fn apply(&mut self, function: &Expr, mut arguments: Vec<TypedExpr>) -> TypedExpr {
        let may_leave = |word| matches!(word, "?" | "async");
        match function {
            Expr::Closure(closure)
                if closure.inputs.len() == arguments.len()
                    && !self.env.file().words(&range_of(closure)).any(may_leave) =>
            {
                let first_use = self.borrows.use_count();
                let result = self.at(range_of(closure), |this| {
                    match this.env.has_word(closure, "return") {
                        true => this.returnable(closure, arguments),
                        false => this.inlined_body(closure, arguments),
                    }
                });
                // What it has taken over is dropped with it, and what it changes there is its own copy.
                let is_inert = |&var: &VarId| match self.inference.resolved(self.variables.ty(var))
                {
                    RustType::Ref(..) | RustType::View { held: false, .. } => true,
                    _ if self.borrows[var].mutable => false,
                    ty => ty.is_plain() || matches!(ty, RustType::Pixel(_)),
                };
                if closure.capture.is_some() && !self.captured_since(first_use).iter().all(is_inert)
                {
                    return self
                        .ir()
                        .unknown("a closure that moves this value", vec![result]);
                }
                return result;
            }
            Expr::Path(it)
                if it.qself.is_none()
                    && it
                        .path
                        .get_ident()
                        .is_none_or(|name| self.variables.look_up(&name.to_string()).is_none()) =>
            {
                let found = self.types().value_path(&it.path);
                match found.def {
                    Def::Function(item) if !found.may_be_hidden => {
                        return self.own_call(item, arguments, function);
                    }
                    _ if found.owner.is_number()
                        && found.name == "from"
                        && arguments.len() == 1 =>
                    {
                        let value = self.ir().autoderef(arguments.remove(0));
                        return self.ir().convert(value, found.owner);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        arguments.insert(0, self.expr(function));
        self.closure_call(arguments, function)
    }

    /// Emits `*target = function(arguments)` for the current pixel or channel. Returns the types of
    /// those arguments and of the result.
    fn emit_mapping(
        &mut self,
        target: VarId,
        is_by_channel: bool,
        function: &Expr,
        arguments: impl FnOnce(&mut Self) -> Vec<TypedExpr>,
    ) -> Vec<RustType> {
        let mut types = Vec::new();
        self.emit_expr(|this| {
            let arguments = arguments(this);
            types.extend(arguments.iter().map(|it| it.ty.clone()));
            let value = this.apply(function, arguments);
            let pixel = this.inference.shallow(this.variables.ty(target));
            let pixel = pixel
                .referent()
                .buffer_pixel()
                .cloned()
                .unwrap_or(RustType::Other);
            let wanted = match (is_by_channel, this.inference.shallow(&pixel)) {
                (true, RustType::Pixel(inner)) => match this.inference.shallow(&inner) {
                    RustType::Array(sample, _) => *sample,
                    _ => RustType::Other,
                },
                _ => pixel,
            };
            let (value, place) = (
                this.ir().coerce(value, &wanted),
                this.current(target, is_by_channel),
            );
            types.push(wanted);
            match place.is_place() {
                true => this.ir().assign(place, value),
                false => this
                    .ir()
                    .unknown("a pixel of this type", vec![value, place]),
            }
        });
        types
    }

    /// Emits a black image, and a pointer to it.
    fn new_image(
        &mut self,
        pixel: RustType,
        size: impl FnOnce(&mut Self) -> [TypedExpr; 2],
    ) -> [VarId; 2] {
        let image = self.keep(|this| {
            let size = size(this);
            this.ir().blank(pixel, size, None)
        });
        [image, self.keep_pointer(|this| this.ir().variable(image))]
    }

    pub(super) fn image_of_closure(
        &mut self,
        pixel: &RustType,
        size: [&Expr; 2],
        function: &Expr,
    ) -> TypedExpr {
        for side in size {
            self.hints.note(side, Hint::PlainArgument);
        }
        self.block_expr(|this| {
            let [image, target] =
                this.new_image(pixel.clone(), |this| size.map(|it| this.expr(it)));
            let position = |this: &mut Self| Vec::from([0, 1].map(|axis| this.ir().position(axis)));
            let body = |this: &mut Self| drop(this.emit_mapping(target, false, function, position));
            this.pixel_loop(|this| this.size_behind(target), None, false, body);
            (this.variables.ty(image).clone(), Some(image))
        })
    }

    /// As `buffer_call`.
    pub(super) fn map_call(
        &mut self,
        call: &BufferCall,
        mapping: Mapping,
    ) -> (TypedExpr, Vec<Vec<RustType>>) {
        let (function, images) = call.arguments.split_last().expect("a map takes a closure");
        let (is_by_channel, mut types) = (mapping == Mapping::Subpixels, Vec::new());
        let result = self.block_expr(|this| {
            let mut source = |argument: &&Expr| {
                this.keep_pointer(|this| {
                    let (image, ty) = this.image_argument(argument, Pixels::Any, call.is_in_place);
                    types.push(vec![ty]);
                    image
                })
            };
            let sources = Vec::from_iter(images.iter().map(&mut source));
            let pixel = match this.pixel_behind(sources[0]).channels() {
                Some((_, count)) if is_by_channel => RustType::pixel(
                    this.inference.variable(call.expr, TypeVarKind::Sample),
                    count,
                ),
                None if is_by_channel => RustType::Pixel(Box::new(RustType::Other)),
                _ => this.types().unknown_pixel(call.expr),
            };
            let size = |this: &mut Self| this.size_behind(sources[0]);
            let new = (!call.is_in_place).then(|| this.new_image(pixel, size));
            let arguments = |this: &mut Self| {
                let axes = if mapping == Mapping::Enumerated {
                    0..2
                } else {
                    0..0
                };
                let mut arguments = Vec::from_iter(axes.map(|axis| this.ir().position(axis)));
                arguments.extend(sources.iter().map(|&it| this.current(it, is_by_channel)));
                arguments
            };
            let target = new.map_or(sources[0], |it| it[1]);
            let is_over_slices = is_by_channel || call.is_in_place;
            this.pixel_loop(
                size,
                is_by_channel.then_some(sources[0]),
                is_over_slices,
                |this| {
                    types.push(this.emit_mapping(target, is_by_channel, function, arguments));
                },
            );
            new.map_or(NO_VALUE, |[image, _]| {
                (this.variables.ty(image).clone(), Some(image))
            })
        });
        (result, types)
    }

    /// `for y in 0..height { for x in 0..width { … } }` in either order, if its body uses pixels.
    pub fn loops_over_positions(&mut self, outer: &syn::ExprForLoop) -> Option<TypedExpr> {
        let [syn::Stmt::Expr(Expr::ForLoop(inner), _)] = &outer.body.stmts[..] else {
            return None;
        };
        let ((first, first_end), (second, second_end)) =
            (counts_from_zero(outer)?, counts_from_zero(inner)?);
        let is_invariant =
            self.is_pure(second_end) && !self.env.has_word(second_end, &first.to_string());
        if !self.hints.has(outer, Hint::UsesPixels)
            || !is_invariant
            || first == second
            || !inner.attrs.is_empty()
        {
            return None;
        }
        // The name that is followed by a comma and the other is taken for `x`. The evaluator checks that.
        let words = Vec::from_iter(self.env.file().words(&range_of(&inner.body)));
        let outer_is_x = words
            .windows(3)
            .any(|it| first == it[0] && it[1] == "," && second == it[2]);
        let axes = if outer_is_x { [0, 1] } else { [1, 0] };
        Some(self.block_expr(|this| {
            let first_use = this.borrows.use_count();
            let size = |this: &mut Self| {
                let mut ends = [first_end, second_end].map(|end| {
                    let end = this.expr(end);
                    this.ir().coerce(end, &U32)
                });
                ends.rotate_left(axes[0]);
                ends
            };
            this.pixel_loop(size, None, false, |this| {
                for (pattern, axis) in [&outer.pat, &inner.pat].into_iter().zip(axes) {
                    this.declare_pattern(pattern, first_use, |this| this.ir().position(axis));
                }
                this.breakable(&inner.label, |this| {
                    this.stmts(&inner.body);
                    this.unit()
                });
            });
            NO_VALUE
        }))
    }
}
