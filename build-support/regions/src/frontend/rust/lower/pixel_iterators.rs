//! Iterators over the pixels of an image, which end in `for`, `for_each`, `count` or `sum`.

use syn::Expr;

use super::Lowerer;
use super::statements::{NO_VALUE, as_statement};
use crate::frontend::rust::OVERFLOW;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::claims::MethodCall;
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::syntax::types_among;
use crate::frontend::rust::types::{BOOL, RustType, TypeVarKind, UNIT};
use crate::ir::{ExprKind, Intrinsic, StmtKind, VarId};
use freia_graph::Int;

/// The methods of an image that start one. With `_mut`, each lends its items for writing.
const SOURCES: [&str; 4] = ["pixels", "enumerate_pixels", "iter", "as_raw"];

/// What gives one item at each pixel, or at each channel.
enum Source<'e> {
    /// The calls on the image: one of [`SOURCES`], or `as_raw` and `iter`.
    Image(Vec<&'e syn::ExprMethodCall>),
    Copied(Box<Source<'e>>),
    Zipped(Box<[Source<'e>; 2]>),
}

#[derive(Clone, Copy)]
enum Step<'e> {
    Copied,
    Map(&'e Expr),
    Filter(&'e Expr),
}

struct PixelIterator<'e> {
    source: Source<'e>,
    steps: Vec<Step<'e>>,
}

impl<'e> Source<'e> {
    /// The calls on each image, in the order of the text.
    fn images(&self) -> Vec<&[&'e syn::ExprMethodCall]> {
        match self {
            Source::Image(calls) => vec![calls],
            Source::Copied(inner) => inner.images(),
            Source::Zipped(both) => both.iter().flat_map(Source::images).collect(),
        }
    }
}

fn is_by_channel(calls: &[&syn::ExprMethodCall]) -> bool {
    !calls[0].method.to_string().contains("pixels")
}

impl Lowerer<'_> {
    fn pixel_iterator<'e>(&self, expr: &'e Expr) -> Option<PixelIterator<'e>> {
        let Expr::MethodCall(call) = expr else {
            return None;
        };
        let (name, arguments) = (call.method.to_string(), Vec::from_iter(&call.args));
        if self.items.traits.have_method(&name, arguments.len())
            || call.turbofish.is_some()
            || self.variables.hoisted(expr).is_some()
        {
            return None;
        }
        if arguments.is_empty() && SOURCES.contains(&name.trim_end_matches("_mut")) {
            let calls = match &*call.receiver {
                Expr::MethodCall(raw)
                    if raw.method == "as_raw" && raw.args.is_empty() && name == "iter" =>
                {
                    vec![raw, call]
                }
                _ => vec![call],
            };
            let is_image = self.hints.has(&*calls[0].receiver, Hint::Buffer)
                && !self.items.traits.have_method("as_raw", 0);
            let (source, steps) = (Source::Image(calls), vec![]);
            return is_image.then_some(PixelIterator { source, steps });
        }
        let PixelIterator {
            mut source,
            mut steps,
        } = self.adapted_iterator(&call.receiver)?;
        match (&*name, &arguments[..]) {
            ("copied" | "cloned", []) if steps.is_empty() => {
                source = Source::Copied(Box::new(source))
            }
            ("copied" | "cloned", []) => steps.push(Step::Copied),
            ("map", [function]) => steps.push(Step::Map(function)),
            ("filter", [function]) => steps.push(Step::Filter(function)),
            ("zip", [other]) if steps.is_empty() => {
                let other = self
                    .pixel_iterator(other)
                    .filter(|it| it.steps.is_empty())?
                    .source;
                (is_by_channel(source.images()[0]) == is_by_channel(other.images()[0]))
                    .then_some(())?;
                source = Source::Zipped(Box::new([source, other]));
            }
            _ => return None,
        }
        Some(PixelIterator { source, steps })
    }

    /// The receiver of an iterator's method. The `Vec` of `as_raw` can only be turned into one.
    fn adapted_iterator<'e>(&self, expr: &'e Expr) -> Option<PixelIterator<'e>> {
        let is_vec = matches!(expr, Expr::MethodCall(it) if it.method == "as_raw");
        self.pixel_iterator(expr).filter(|_| !is_vec)
    }

    /// Emits a pointer to the image that these calls are made on.
    fn source_pointer(&mut self, calls: &[&syn::ExprMethodCall]) -> VarId {
        self.keep_pointer(|this| {
            let (call, image) = (calls[0], this.expr(&calls[0].receiver));
            let types = vec![image.ty.clone()];
            this.claim_buffer_method(&MethodCall { call, types });
            let pixel = this.types().unknown_pixel(call);
            this.ir().buffer(image, &pixel)
        })
    }

    fn source_item(
        &mut self,
        source: &Source,
        pointers: &mut impl Iterator<Item = VarId>,
    ) -> TypedExpr {
        let parts = match source {
            Source::Copied(inner) => {
                let item = self.source_item(inner, pointers);
                return self.copied(item);
            }
            Source::Zipped(both) => {
                Vec::from_iter(both.iter().map(|it| self.source_item(it, pointers)))
            }
            Source::Image(calls) => {
                let name = calls[calls.len() - 1].method.to_string();
                let place =
                    self.current(pointers.next().expect("each has one"), is_by_channel(calls));
                let item = match place.is_place() {
                    true => self.ir().borrow(place, name.ends_with("_mut")),
                    false => self.ir().unknown("a pixel of this type", vec![place]),
                };
                if !name.starts_with("enumerate") {
                    return item;
                }
                vec![self.ir().position(0), self.ir().position(1), item]
            }
        };
        let ty = RustType::Tuple(parts.iter().map(|it| it.ty.clone()).collect());
        self.ir().parts(parts, ty)
    }

    /// Only numbers and pixels are known to be copied without running the user's code.
    fn copied(&mut self, item: TypedExpr) -> TypedExpr {
        match self.inference.shallow(&item.ty) {
            RustType::Ref(inner, _)
                if matches!(
                    self.inference.resolved(&inner),
                    RustType::Int(_) | RustType::Real(_) | RustType::Pixel(_)
                ) =>
            {
                let place = self.ir().pointee(item, *inner);
                self.ir().load(place)
            }
            _ => self.ir().unknown("a copy of this item", vec![item]),
        }
    }

    /// Emits the loop. `consume` emits what becomes of the item in a variable.
    fn each_item(&mut self, iterator: &PixelIterator, consume: &mut dyn FnMut(&mut Self, VarId)) {
        let images = iterator.source.images();
        let pointers = Vec::from_iter(images.iter().map(|calls| self.source_pointer(calls)));
        let by_channel = is_by_channel(images[0]).then_some(pointers[0]);
        let channels = |&it: &VarId| self.pixel_behind(it).channels().map(|it| it.1);
        let are_in_step = by_channel
            .is_none_or(|first| pointers.iter().all(|it| channels(it) == channels(&first)));
        self.pixel_loop(
            |this| this.size_behind(pointers[0]),
            by_channel,
            !images
                .iter()
                .any(|it| it[0].method.to_string().starts_with("enumerate")),
            |this| {
                if !are_in_step {
                    this.emit_expr(|this| {
                        this.ir()
                            .opaque("zipping the channels of unlike pixels", vec![], UNIT)
                    });
                }
                let item = this
                    .keep(|this| this.source_item(&iterator.source, &mut pointers.iter().copied()));
                this.after_steps(item, &iterator.steps, consume);
            },
        );
    }

    fn after_steps(
        &mut self,
        item: VarId,
        steps: &[Step],
        consume: &mut dyn FnMut(&mut Self, VarId),
    ) {
        let Some((&step, rest)) = steps.split_first() else {
            return consume(self, item);
        };
        if let Step::Filter(function) = step {
            let (start, item_place) = (self.points.start(), self.ir().variable(item));
            let argument = self.ir().borrow(item_place, false);
            let test = self.apply(function, vec![argument]);
            let test = self.ir().coerce(test, &BOOL).expr;
            let (then, otherwise) = (
                self.scope(|this| this.after_steps(item, rest, consume)),
                None,
            );
            return self.emit(
                start,
                StmtKind::If {
                    test,
                    then,
                    otherwise,
                },
            );
        }
        let next = self.keep(|this| {
            let item = this.ir().variable(item);
            match step {
                Step::Map(function) => this.apply(function, vec![item]),
                _ => this.copied(item),
            }
        });
        self.after_steps(next, rest, consume);
    }

    /// `for item in iterator { … }`, if that is over pixels.
    pub fn loop_over_pixels(&mut self, it: &syn::ExprForLoop) -> Option<TypedExpr> {
        let iterator = self.pixel_iterator(&it.expr)?;
        Some(self.block_expr(|this| {
            let first_use = this.borrows.use_count();
            this.each_item(&iterator, &mut |this, item| {
                this.declare_pattern(&it.pat, first_use, |this| this.ir().variable(item));
                this.stmts(&it.body);
            });
            NO_VALUE
        }))
    }

    /// A method that uses up an iterator, if that is over pixels.
    pub fn pixel_consumer(&mut self, call: &syn::ExprMethodCall, expr: &Expr) -> Option<TypedExpr> {
        let (name, arguments) = (call.method.to_string(), Vec::from_iter(&call.args));
        let stated = call.turbofish.as_ref().map(types_among).unwrap_or_default();
        let iterator = self
            .adapted_iterator(&call.receiver)
            .filter(|_| !self.items.traits.have_method(&name, arguments.len()))?;
        let ty = match (&*name, &arguments[..], &stated[..]) {
            ("for_each", [function], []) => {
                self.hints.note_image_call(expr, false);
                return Some(self.block_expr(|this| {
                    this.each_item(&iterator, &mut |this, item| {
                        let (start, item) = (this.points.start(), this.ir().variable(item));
                        let done = this.apply(function, vec![item]);
                        this.emit(start, as_statement(done.expr));
                    });
                    NO_VALUE
                }));
            }
            ("count", [], []) => self.env.usize(),
            ("sum", [], [] | [syn::Type::Infer(_)]) => {
                self.inference.variable(call, TypeVarKind::Sample)
            }
            ("sum", [], [stated]) => self.types().lower_type(stated),
            _ => return None,
        };
        self.hints.note_image_call(expr, true);
        let is_filter = |step: &Step| matches!(step, Step::Filter(_));
        Some(self.block_expr(|this| {
            let total = this.keep(|this| match this.inference.resolved(&ty) {
                RustType::Int(_) => this.ir().int(0, ty.clone()),
                // An empty sum is -0.
                RustType::Real(Int::U64) if !iterator.steps.iter().any(is_filter) => {
                    this.ir().node(ExprKind::Real(0), ty.clone())
                }
                _ => this.ir().opaque(
                    "a sum of this type, whose order matters,",
                    vec![],
                    ty.clone(),
                ),
            });
            this.each_item(&iterator, &mut |this, item| {
                this.emit_expr(|this| {
                    let mut ir = this.ir();
                    let (item, sum) = (ir.variable(item), ir.variable(total));
                    let term = if name == "count" {
                        ir.int(1, ty.clone())
                    } else {
                        ir.autoderef(item)
                    };
                    let operands = vec![ir.borrow(sum, true), ir.coerce(term, &ty)];
                    ir.intrinsic(Intrinsic::AddTo(OVERFLOW), operands, UNIT)
                });
            });
            (ty.clone(), Some(total))
        }))
    }
}
