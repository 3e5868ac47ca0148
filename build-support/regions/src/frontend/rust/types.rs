//! Types as they are written, and as the IR has them.

use std::rc::Rc;

use syn::{GenericArgument, PathArguments};

use super::infer::{BOOL, I32, Kind, OK, SOME, Type, UNIT};
use super::items::{Context, Def, Namespace};
use super::source::lists;
use super::{Lowerer, RecordKind, Subject};
use crate::ir::{Field, NESTING_LIMIT, Record, RecordId, Ty};
use freia_graph::Int;
use freia_graph::Span;

pub(super) const EVERYWHERE: Span = Span {
    start: 0,
    end: usize::MAX,
};

/// The IR type of the one field that stands for an enum.
pub(super) const TAG: Int = Int {
    bits: 64,
    signed: true,
};

pub(super) fn type_arguments(arguments: &PathArguments) -> Vec<&syn::Type> {
    match arguments {
        PathArguments::AngleBracketed(list) => types_among(list),
        _ => vec![],
    }
}

pub(super) fn types_among(list: &syn::AngleBracketedGenericArguments) -> Vec<&syn::Type> {
    let types = list.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    types.collect()
}

pub(super) fn last_segment(ty: &syn::Type) -> Option<&syn::PathSegment> {
    match ty {
        syn::Type::Path(it) => it.path.segments.last(),
        _ => None,
    }
}

impl<'a> Lowerer<'a> {
    pub fn size_type(&self) -> Int {
        Int {
            bits: self.items.config.pointer_bits(),
            signed: false,
        }
    }

    pub fn primitive(&self, name: &str) -> Option<Type> {
        let (signed, bits) = match name {
            "bool" => return Some(BOOL),
            "f32" => return Some(Type::Real(Int::U32)),
            "f64" => return Some(Type::Real(Int::U64)),
            _ => (name.starts_with('i'), name.strip_prefix(['i', 'u'])?),
        };
        let bits = match bits {
            "size" => self.size_type().bits,
            "8" | "16" | "32" | "64" => bits.parse().ok()?,
            _ => return None,
        };
        Some(Type::Int(Int { bits, signed }))
    }

    /// Runs `lower` on code that is written elsewhere, and belongs to no function.
    pub fn elsewhere<T>(
        &mut self,
        context: &Context<'a>,
        too_deep: T,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if self.depth > NESTING_LIMIT {
            return too_deep;
        }
        let outer = std::mem::replace(&mut self.context, context.clone());
        let names = std::mem::take(&mut self.names);
        (self.depth, self.quoting) = (self.depth + 8, self.quoting + 1);
        let lowered = lower(self);
        (self.depth, self.quoting) = (self.depth - 8, self.quoting - 1);
        (self.context, self.names) = (outer, names);
        lowered
    }

    pub fn written_in(&mut self, ty: &syn::Type, context: &Context<'a>) -> Type {
        self.elsewhere(context, Type::Other, |this| this.written(ty))
    }

    pub fn written(&mut self, ty: &syn::Type) -> Type {
        match ty {
            syn::Type::Paren(inner) => self.written(&inner.elem),
            syn::Type::Never(_) => Type::Never,
            syn::Type::Reference(it) => self.written(&it.elem).reference(it.mutability.is_some()),
            syn::Type::Slice(slice) => Type::Array(Box::new(self.written(&slice.elem)), None),
            syn::Type::Array(array) => {
                Type::Array(Box::new(self.written(&array.elem)), self.length(&array.len))
            }
            syn::Type::Tuple(it) => {
                Type::Tuple(it.elems.iter().map(|part| self.written(part)).collect())
            }
            syn::Type::Path(it) if it.qself.is_none() => {
                self.type_at(&it.path, it.path.segments.len())
            }
            _ => Type::Other,
        }
    }

    /// The type that the first `length` segments of a path name.
    pub fn type_at(&mut self, path: &syn::Path, length: usize) -> Type {
        let last = &path.segments[length - 1];
        if length == 1 && last.ident == "Self" {
            let own = self.context.self_type;
            return own.map_or(Type::Other, |ty| self.written_in(ty, &self.context.clone()));
        }
        let items = self.items;
        let (def, may_be_hidden) = items.resolve(path, length, Namespace::Types, &self.context);
        let arguments = type_arguments(&last.arguments);
        let first = match arguments.first() {
            Some(syn::Type::Infer(_)) | None => self.inference.variable(last, Kind::Pixel),
            Some(ty) => self.written(ty),
        };
        let first = Box::new(first);
        let ty = match (&def, def.in_runtime(items).as_deref()) {
            (_, Some(["Image"])) if arguments.len() < 2 => Type::Image(first),
            (_, Some(["Image" | "View" | "ViewMut"])) => Type::View {
                pixel: first,
                held: true,
            },
            (_, Some(["Kernel"])) => Type::Kernel,
            (_, Some(["Connexity"])) => Type::Connexity,
            (&Def::Struct(at), _) if !self.is_packed(at) => Type::Struct(at),
            (&Def::Enum(at), _) => Type::Enum(at),
            (&Def::Alias(at), _) => self.written_in(items.aliases[at].0, &items.aliases[at].1),
            _ => match def.in_std().as_deref() {
                Some("Vec" | "vec::Vec") if !arguments.is_empty() => Type::Array(first, None),
                name => name
                    .and_then(|name| self.primitive(name))
                    .unwrap_or(Type::Other),
            },
        };
        match may_be_hidden && ty != Type::Other && !self.claim_type(path, length, &def) {
            true => Type::Other,
            false => ty,
        }
    }

    /// A field of a packed struct cannot be borrowed, so it is read as those of unknown types are.
    fn is_packed(&self, at: usize) -> bool {
        let mut attributes = self.items.structs[at].0.attrs.iter();
        attributes.any(|it| lists(it, "packed"))
    }

    /// The image that a `Box`, an `Rc` or an `Arc` seems to hold, behind any references.
    pub fn held_image(&mut self, ty: &syn::Type) -> Option<Type> {
        let last = match ty {
            syn::Type::Reference(it) => return self.held_image(&it.elem),
            _ => last_segment(ty)?,
        };
        let is_pointer = ["Box", "Rc", "Arc"].iter().any(|it| last.ident == it);
        let held = *type_arguments(&last.arguments)
            .first()
            .filter(|_| is_pointer)?;
        match self.written(held) {
            Type::Image(pixel) => Some(Type::View { pixel, held: true }),
            _ => None,
        }
    }

    pub fn result_type(&mut self, output: &syn::ReturnType) -> Type {
        match output {
            syn::ReturnType::Type(_, ty) => self.result_of_type(ty),
            syn::ReturnType::Default => UNIT,
        }
    }

    pub fn result_of_type(&mut self, ty: &syn::Type) -> Type {
        match self.fallible(ty, None) {
            Some((inner, success)) => Type::Fallible(Box::new(inner), success),
            None => self.written(ty),
        }
    }

    /// What a `Result` or an `Option` holds on success, and the path of that variant. Inside an
    /// alias, `given` has its first parameter, and the argument for that.
    fn fallible(
        &mut self,
        ty: &syn::Type,
        given: Option<(&syn::Ident, Type)>,
    ) -> Option<(Type, &'static str)> {
        let syn::Type::Path(syn::TypePath { path, .. }) = ty else {
            return None;
        };
        let (items, last) = (self.items, path.segments.last()?);
        let first = type_arguments(&last.arguments).first().map(|&first| {
            let is_it = |name: &syn::Ident| last_segment(first).is_some_and(|it| it.ident == *name);
            let given = given.filter(|it| is_it(it.0));
            given.map_or_else(|| self.written(first), |it| it.1)
        });
        match items
            .resolve(path, path.segments.len(), Namespace::Types, &self.context)
            .0
        {
            Def::Alias(at) => {
                let (meant, context) = &items.aliases[at];
                let parameter = context.generics[0].type_params().next();
                let given = parameter.map(|it| &it.ident).zip(first);
                self.elsewhere(context, None, |this| this.fallible(meant, given))
            }
            Def::Struct(_) | Def::Enum(_) => None,
            _ if last.ident == "Result" => Some((first?, OK)),
            _ if last.ident == "Option" => Some((first?, SOME)),
            _ => None,
        }
    }

    /// The name and type of each field of a tuple or a struct, and the module that can see it.
    /// A region checks the type of each field that it reads or writes, so no names are checked here.
    pub fn fields(&mut self, ty: &Type) -> Vec<(String, Type, usize)> {
        let first = self.lowered.claims.len();
        let fields = self.declared_fields(ty);
        let mut claims = self.lowered.claims.split_off(first);
        claims.retain(|it| it.subject != Subject::Type);
        self.lowered.claims.append(&mut claims);
        fields
    }

    /// As `fields`, for a value that a region makes.
    pub fn declared_fields(&mut self, ty: &Type) -> Vec<(String, Type, usize)> {
        let items = self.items;
        let (item, context) = match ty {
            Type::Tuple(parts) => {
                return parts
                    .iter()
                    .enumerate()
                    .map(|(at, ty)| (at.to_string(), ty.clone(), 0))
                    .collect();
            }
            Type::Struct(at) => &items.structs[*at],
            _ => return vec![],
        };
        let is_sure = item
            .fields
            .iter()
            .all(|it| items.config.enables(&it.attrs) == Some(true));
        let field = |(at, field): (usize, &syn::Field)| {
            let sure = items.config.enables(&field.attrs) == Some(true)
                && (is_sure || field.ident.is_some())
                // Inserted code would be warned about where the user's is allowed.
                && !field.attrs.iter().any(|it| it.path().is_ident("deprecated"));
            let ty = if sure {
                self.written_in(&field.ty, context)
            } else {
                Type::Other
            };
            let name = field
                .ident
                .as_ref()
                .map_or(at.to_string(), ToString::to_string);
            (name, ty, items.visible_in(&field.vis, context.scope))
        };
        item.fields.iter().enumerate().map(field).collect()
    }

    /// The discriminants of an enum whose variants are only names.
    pub fn discriminants(&self, at: usize) -> Option<Vec<i128>> {
        let item = self.items.enums[at].0;
        let is_bare = |variant: &syn::Variant| {
            let is_sure = self.items.config.enables(&variant.attrs) == Some(true);
            is_sure && variant.fields.is_empty() && variant.discriminant.is_none()
        };
        let has_repr = |it: &syn::Attribute| it.path().is_ident("repr") || lists(it, "repr");
        let is_plain = !item.attrs.iter().any(has_repr) && !self.items.enums[at].1.may_change;
        (is_plain && item.variants.iter().all(is_bare))
            .then(|| (0..item.variants.len() as i128).collect())
    }

    pub fn ty(&mut self, ty: &Type) -> Ty {
        let ty = self.inference.settled(ty);
        match &ty {
            Type::Int(int) => Ty::Int(*int),
            Type::Real(bits) => Ty::Real(*bits),
            Type::Image(pixel) => Ty::Pixels(pixel.depth()),
            Type::View { pixel, .. } => Ty::Pointer(Rc::new(Ty::Pixels(pixel.depth()))),
            Type::Ref(inner, _) => Ty::Pointer(Rc::new(self.ty(inner))),
            Type::Array(element, length) => Ty::Array(Rc::new(self.ty(element)), *length),
            Type::Fallible(inner, _) => self.ty(inner),
            Type::Never => Ty::Void,
            Type::Tuple(parts) if parts.is_empty() => Ty::Void,
            Type::Var(_) | Type::Other => Ty::Other,
            Type::Enum(at) if self.discriminants(*at).is_none() => Ty::Other,
            Type::Enum(_) if self.implements(&ty, "drop") => Ty::Other,
            _ => Ty::Record(self.record(&ty)),
        }
    }

    /// `ty` is settled.
    pub fn record(&mut self, ty: &Type) -> RecordId {
        if let Some(&known) = self.records.get(ty) {
            return known;
        }
        let id = RecordId(self.lowered.program.records.len());
        self.records.insert(ty.clone(), id);
        let record = Record {
            spelling: None,
            fields: vec![],
            scopes: vec![EVERYWHERE],
        };
        self.lowered.program.records.push(record);
        let mut fields = self.unclaimed(|this| this.fields(ty));
        let scopes = fields.iter().map(|field| field.2).collect();
        let (kind, hidden) = match ty {
            Type::Kernel => (
                RecordKind::Kernel,
                Some(Type::Array(Box::new(I32), Some(9))),
            ),
            Type::Connexity => (RecordKind::Connexity, Some(I32)),
            Type::Enum(_) => (RecordKind::Enum, Some(Type::Int(TAG))),
            Type::Tuple(_) => (RecordKind::Tuple, None),
            // A field that cannot be read keeps a value with a destructor from being moved or made.
            _ => (
                RecordKind::Struct(scopes),
                self.implements(ty, "drop").then_some(Type::Other),
            ),
        };
        self.lowered.records.push(kind);
        fields.extend(hidden.map(|ty| (String::new(), ty, 0)));
        let fields = fields
            .into_iter()
            .map(|(name, ty, _)| Field {
                name,
                ty: self.ty(&ty),
            })
            .collect();
        self.lowered.program.records[id.0].fields = fields;
        id
    }
}
