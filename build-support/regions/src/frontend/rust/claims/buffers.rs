//! The checks of claims about the items of `image` and `imageproc`.

use syn::Expr;

use super::probes::{Probe, arguments, bound};
use super::values::{captured_tag, exact_tag};
use super::{ClaimCheck, MethodCall, Prober, Requirement, SelfKind, Snippet, snippet};
use crate::frontend::rust::items::Namespace;
use crate::frontend::rust::types::{RustType, dynamic_pixel};
use crate::ir::VarId;
use crate::library::Format;
use crate::library::imageproc::{PIXELS, TypeItem};

const DYNAMIC: &str = "$image::DynamicImage";

/// A call whose path unread code may hide.
pub struct ForeignCall<'e> {
    pub path: &'e syn::Path,
    /// The path of its row.
    pub meant: &'e str,
    /// Each with its type. A closure has those of its parameters and then that of its result.
    pub operands: Vec<(&'e Expr, Vec<RustType>)>,
    /// The type of the result, if the arguments do not decide it.
    pub chosen: Option<RustType>,
}

/// Spells an `ImageBuffer`. `$0` in `container` stands for the type of its channels.
pub(super) fn buffer_type(Format { channels, depth }: Format, container: &str) -> String {
    let sample = format!("::core::primitive::{depth}");
    let (pixel, container) = (PIXELS[channels - 1], container.replace("$0", &sample));
    format!("$image::ImageBuffer<$image::{pixel}<{sample}>, {container}>")
}

pub(super) const VEC: &str = "$glue::Vec<$0>";

/// The arguments that one of those crates' types can be named with.
pub(super) fn some_arguments(item: TypeItem) -> &'static str {
    match item {
        TypeItem::Buffer => {
            "<$image::Luma<::core::primitive::u8>, $glue::Vec<::core::primitive::u8>>"
        }
        TypeItem::Owned => "<$image::Luma<::core::primitive::u8>>",
        TypeItem::Pixel(_) => "<::core::primitive::u8>",
        TypeItem::Kernel => "<'static, ::core::primitive::u8>",
        _ => "",
    }
}

/// The types that a region takes for an image of this type, which must be resolved.
fn candidates(image: &RustType, is_written: bool) -> Vec<String> {
    let pixel = image.buffer_pixel().expect("it is such an image");
    if *pixel == dynamic_pixel() {
        return vec![DYNAMIC.to_owned()];
    }
    let is_owned = matches!(image, RustType::Image(_));
    let containers = [VEC, "&'static mut [$0]", "&'static [$0]"];
    let containers = &containers[..if is_owned {
        1
    } else {
        3 - usize::from(is_written)
    }];
    let formats = pixel.format().map_or(Format::GUESSES.into(), |it| vec![it]);
    let buffers = formats
        .iter()
        .flat_map(|&it| containers.iter().map(move |of| buffer_type(it, of)));
    let may_be_dynamic = pixel.channels().is_none() && !is_owned && !is_written;
    buffers
        .chain(may_be_dynamic.then(|| DYNAMIC.to_owned()))
        .collect()
}

fn holds_one_of(types: &[String], is_plain: bool, tag: Snippet) -> ClaimCheck {
    let list = types
        .iter()
        .rfold("()".to_owned(), |rest, it| format!("({it}, {rest})"));
    ClaimCheck::Proof(snippet![
        format!("$glue::holds_one_of::<{list}, {is_plain}, _>("),
        tag,
        ")"
    ])
}

/// As `guess_check`, for a variable that is guessed to be an image of this type, or to lead to one.
pub fn buffer_guess_check(var: VarId, image: &RustType, is_item: bool) -> ClaimCheck {
    let tag = match is_item {
        true => snippet!["$glue::tag_at(&", Snippet::Variable(var), ")"],
        false => Snippet::First(vec![exact_tag(var, &[]), captured_tag(var, &[])]),
    };
    let is_owned = matches!(image, RustType::Image(_));
    ClaimCheck::First(vec![
        holds_one_of(&candidates(image, false), is_owned, tag),
        ClaimCheck::NEEDLESS,
    ])
}

impl Prober<'_, '_> {
    /// Checks that a path means the function of its row. Each function has a type of its own.
    pub fn foreign_function_check(&self, call: &ForeignCall) -> ClaimCheck {
        let speller = &self.speller;
        let spelt = |ty: &RustType| {
            speller
                .spell_type(&speller.inference.resolved(ty))
                .unwrap_or(Snippet::IMPOSSIBLE)
        };
        let tag = |(operand, types): &(&Expr, Vec<RustType>)| match &types[..] {
            [only] => self.tag_of(operand, only),
            [parameters @ .., result] => {
                let parameters = parameters
                    .iter()
                    .map(|it| snippet![spelt(it), ","])
                    .collect();
                snippet![
                    "$glue::tag::<fn(",
                    Snippet::Joined(parameters),
                    ") -> ",
                    spelt(result),
                    ">()"
                ]
            }
            [] => Snippet::IMPOSSIBLE,
        };
        let (list, result) = (
            arguments(call.operands.len()),
            call.chosen.as_ref().map_or("_".into(), spelt),
        );
        let length = call.path.segments.len();
        ClaimCheck::Proof(snippet![
            "{ let (__freia_named, __freia_meant) = (",
            speller.path_as_written(call.path, length, Namespace::Values),
            format!(", ${});", call.meant),
            bound(call.operands.iter().map(tag)),
            "$glue::discard::<(",
            result.clone(),
            ",",
            result,
            format!(
                ")>((__freia_named({list}), __freia_meant({list}))); \
                 $glue::same($glue::tag_of(__freia_named), $glue::tag_of(__freia_meant)) }}"
            ),
        ])
    }

    /// Checks that a call on an image finds that type's own method.
    pub fn buffer_method_checks(&self, written: &MethodCall) -> Vec<ClaimCheck> {
        let (MethodCall { call, types }, inference) = (written, self.speller.inference);
        let (name, receiver) = (call.method.to_string(), inference.resolved(&types[0]));
        let (image, place) = (receiver.referent(), || self.tag_of_place(&call.receiver));
        let Some(pixel) = image.buffer_pixel() else {
            return vec![];
        };
        let (is_conversion, is_written) = (
            name.ends_with("luma8"),
            name.ends_with("_mut") || name == "put_pixel",
        );
        let all = match is_conversion {
            true => vec![DYNAMIC.to_owned()],
            false => candidates(image, is_written),
        };
        let scope = self.speller.env.scope_of_unread_traits();
        let is_sure =
            !inference.is_guess(&types[0]) && (!is_conversion || *pixel == dynamic_pixel());
        let mut checks = Vec::from_iter(
            (!is_sure && (is_conversion || scope.is_some()))
                .then(|| holds_one_of(&all, scope.is_some(), place())),
        );
        // `as_raw` may be followed by `iter`.
        let is_through_deref = name.starts_with("iter") || name == "as_raw";
        let is_taken_as_it_is = matches!(receiver, RustType::Ref(ref inner, unique) if unique == is_written && inner.is_buffer());
        let Some(scope) = scope
            .filter(|_| !name.starts_with("into_") && (is_through_deref || !is_taken_as_it_is))
        else {
            return checks;
        };
        // A `DynamicImage` has its other methods only from traits, which may not be in scope.
        if all.len() > 1 && pixel.channels().is_none() && !["width", "height"].contains(&&*name) {
            return vec![ClaimCheck::IMPOSSIBLE];
        }
        let probe = Probe::new(call, SelfKind::reference(is_written));
        let tags = types[1..]
            .iter()
            .map(|it| self.speller.tag_of_type(&inference.resolved(it)));
        let tags = bound(tags);
        checks.extend(all.iter().map(|ty| {
            let proofs = match (is_through_deref, is_written) {
                (true, _) if name == "as_raw" => {
                    let same = slice_iterator(ty, ".as_raw()", "iter");
                    let iter = Probe::new(call, SelfKind::Shared).renamed("iter");
                    let unhidden = iter.reference("$glue::any(__freia_owner).as_raw()");
                    format!("(({same}, {unhidden}), ({}, {}))", probe.pointer(), probe.owner())
                }
                // The image has no such method of its own, so any that is found for it is a trait's.
                (true, _) => {
                    let same = slice_iterator(ty, "", &name);
                    let shared = probe.reference("(&$glue::any(__freia_owner))");
                    format!("({same}, ({}, {shared}))", probe.pointer())
                }
                (_, true) => probe.owner(),
                _ => format!("({}, {})", probe.pointer(), probe.owner()),
            };
            let start = format!("{{ let (__freia_owner, __freia_pointer) = ($glue::tag::<{ty}>(), $glue::tag::<&mut {ty}>());");
            ClaimCheck::Proof(snippet![Requirement::Names(scope), start, tags.clone(), proofs, "}"])
        }));
        checks
    }
}

/// Proves that `iter` or `iter_mut` on an image, after any `step`, gives the iterator of the slice
/// that it leads to.
fn slice_iterator(ty: &str, step: &str, name: &str) -> String {
    let slice = format!("$glue::tag::<&mut <{ty} as ::core::ops::Deref>::Target>()");
    let result = |receiver: &str, step: &str| {
        format!("$glue::tag_of($glue::any({receiver}){step}.{name}())")
    };
    let [owner, pointer] = ["__freia_owner", "__freia_pointer"]
        .map(|it| format!("$glue::same({}, {})", result(it, step), result(&slice, "")));
    format!("({owner}, {pointer})")
}
