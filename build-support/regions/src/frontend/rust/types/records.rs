//! The fields of structs and tuples, and the IR's type for each Rust type.

use std::collections::HashMap;
use std::rc::Rc;

use super::{I32, RustType, TAG, TypeResolver, U8, U32};
use crate::frontend::rust::items::{ItemContext, ScopeId};
use crate::frontend::rust::{ClaimSubject, RecordKind, Snippet, image};
use crate::ir::{Field, Record, RecordId, Ty};
use crate::library::{Format, imageproc};
use freia_graph::Span;

pub const EVERYWHERE: Span = Span {
    start: 0,
    end: usize::MAX,
};

/// The IR's records, one for each aggregate type that has been met.
#[derive(Default)]
pub struct Records {
    ids: HashMap<RustType, RecordId>,
    records: Vec<(Record, RecordKind)>,
}

impl Records {
    pub fn finish(self) -> (Vec<Record>, Vec<RecordKind>) {
        self.records.into_iter().unzip()
    }
}

fn image_type(pixel: &RustType) -> Ty {
    let code = |depth| image::library().image.code(depth);
    match (pixel, pixel.format()) {
        (RustType::Pixel(_), None) if pixel.is_known() => Ty::Other,
        (RustType::Pixel(_), format) => {
            Ty::ImageValue(&imageproc::LIBRARY, format.map(Format::code))
        }
        _ => Ty::ImageValue(image::library(), pixel.depth().and_then(code)),
    }
}

pub struct RustField {
    pub name: String,
    pub ty: RustType,
    /// The module in and below which it can be named.
    pub visible_in: ScopeId,
}

impl<'a> TypeResolver<'_, 'a> {
    /// The fields of a tuple or a struct, without claims about the names of their types. A region
    /// checks the type of each field that it reads or writes anyway.
    pub fn fields(&mut self, ty: &RustType) -> Vec<RustField> {
        let first = self.claims.count();
        let fields = self.claimed_fields(ty);
        self.claims.discard_since(first, ClaimSubject::Type);
        fields
    }

    /// The fields with those claims, which a region needs if it constructs the value.
    pub fn claimed_fields(&mut self, ty: &RustType) -> Vec<RustField> {
        let items = self.env.items();
        let (item, context) = match ty {
            RustType::Tuple(parts) => {
                let field = |(at, ty): (usize, _)| RustField {
                    name: at.to_string(),
                    ty,
                    visible_in: 0,
                };
                return parts.iter().cloned().enumerate().map(field).collect();
            }
            RustType::Pixel(inner) => {
                return self.claimed_fields(&RustType::Tuple(vec![*inner.clone()]));
            }
            RustType::Struct(at) => &items.structs[*at],
            _ => return vec![],
        };
        self.declared_fields(&item.fields, context, false)
    }

    pub(super) fn declared_fields(
        &mut self,
        fields: &syn::Fields,
        context: &ItemContext<'a>,
        are_public: bool,
    ) -> Vec<RustField> {
        let items = self.env.items();
        let is_compiled = |it: &syn::Field| items.config.enables(&it.attrs) == Some(true);
        let numbers_are_known = fields.iter().all(is_compiled);
        let field = |(at, field): (usize, &syn::Field)| {
            // Inserted code that names a deprecated field would get a warning.
            let is_usable = is_compiled(field)
                && (numbers_are_known || field.ident.is_some())
                && !field
                    .attrs
                    .iter()
                    .any(|it| it.path().is_ident("deprecated"));
            let name = field.ident.as_ref();
            RustField {
                name: name.map_or(at.to_string(), ToString::to_string),
                ty: match is_usable {
                    true => self.lower_type_in(&field.ty, context),
                    false => RustType::Other,
                },
                visible_in: if are_public {
                    0
                } else {
                    items.visible_in(&field.vis, context.scope)
                },
            }
        };
        fields.iter().enumerate().map(field).collect()
    }

    /// A path to a struct or an enum that has no parameters.
    pub(super) fn path_of(&self, ty: &RustType) -> Option<Snippet> {
        let has_parameters = matches!(*ty, RustType::Struct(at) if !self.env.items().structs[at].0.generics.params.is_empty());
        self.speller().spell_type(ty).filter(|_| !has_parameters)
    }

    pub fn ir_type(&mut self, ty: &RustType) -> Ty {
        let ty = self.inference.resolved(ty);
        match &ty {
            RustType::Int(int) => Ty::Int(*int),
            RustType::Real(bits) => Ty::Real(*bits),
            RustType::Image(pixel) => image_type(pixel),
            RustType::View { pixel, .. } => Ty::Pointer(Rc::new(image_type(pixel))),
            RustType::Pixel(_) | RustType::Weights(_) if !ty.is_known() => Ty::Other,
            RustType::Ref(inner, _) => Ty::Pointer(Rc::new(self.ir_type(inner))),
            RustType::Array(element, length) => Ty::Array(Rc::new(self.ir_type(element)), *length),
            RustType::Fallible(inner, _) => self.ir_type(inner),
            RustType::Never => Ty::Void,
            RustType::Tuple(parts) if parts.is_empty() => Ty::Void,
            RustType::Var(_) | RustType::Other => Ty::Other,
            RustType::Enum(at) if !self.env.items().has_numbered_variants(*at) => Ty::Other,
            RustType::Enum(_) if self.implements(&ty, "drop") => Ty::Other,
            _ => Ty::Record(self.record(&ty)),
        }
    }

    /// The record for an aggregate type, which must be resolved.
    pub fn record(&mut self, ty: &RustType) -> RecordId {
        if let Some(&known) = self.records.ids.get(ty) {
            return known;
        }
        let fields = self.without_claims(|this| this.fields(ty));
        let (kind, unnamed) = match ty {
            RustType::Kernel => (
                RecordKind::Kernel,
                vec![RustType::Array(Box::new(I32), Some(9))],
            ),
            RustType::Connexity => (RecordKind::Connexity, vec![I32]),
            &RustType::Enum(at) => {
                let names = self.env.items().enums[at]
                    .0
                    .variants
                    .iter()
                    .map(|it| it.ident.to_string());
                (
                    RecordKind::Enum(names.collect(), self.path_of(ty)),
                    vec![TAG],
                )
            }
            RustType::Optional(_) => (RecordKind::Option, vec![TAG]),
            RustType::Tuple(_) | RustType::Pixel(_) => (RecordKind::Tuple, vec![]),
            RustType::Foreign(imageproc::MASK) => (RecordKind::Foreign, vec![U8, U8]),
            RustType::Foreign(path) => (RecordKind::ForeignEnum(path), vec![TAG]),
            RustType::Weights(weight) => {
                let slice = RustType::Array(weight.clone(), None).reference(false);
                (RecordKind::Foreign, vec![slice, U32, U32])
            }
            &RustType::Statistic(statistic, channels, sample) => {
                let (count, int) = statistic.numbers();
                let number = Box::new(RustType::Int(int.unwrap_or(sample)));
                let numbers = RustType::Array(number, Some(count * channels));
                (
                    RecordKind::Made(statistic.constructor(sample)),
                    vec![numbers],
                )
            }
            // An opaque field keeps a region from making or moving a value that has a destructor.
            _ => (
                RecordKind::Struct(
                    fields.iter().map(|it| it.visible_in).collect(),
                    self.path_of(ty),
                ),
                Vec::from_iter(self.implements(ty, "drop").then_some(RustType::Other)),
            ),
        };
        let (variants, mut next) = (self.variants(ty), 1);
        let numbers = variants.iter().map(|fields| {
            next += fields.len();
            next - fields.len()..next
        });
        // It is registered before its fields, which may refer to it.
        let id = RecordId(self.records.records.len());
        let record = Record {
            spelling: None,
            fields: vec![],
            variants: numbers.collect(),
            scopes: vec![EVERYWHERE],
        };
        self.records.ids.insert(ty.clone(), id);
        self.records.records.push((record, kind));
        let fields = fields.into_iter().map(|it| (it.name, it.ty));
        let of_variants = variants.into_iter().flatten().map(|it| (it.name, it.ty));
        let unnamed = unnamed.into_iter().map(|ty| (String::new(), ty));
        for (name, ty) in fields.chain(unnamed).chain(of_variants) {
            let ty = self.ir_type(&ty);
            self.records.records[id.0].0.fields.push(Field { name, ty });
        }
        id
    }
}
