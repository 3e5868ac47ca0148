//! Small questions about syn's nodes.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, GenericArgument, Meta, PathArguments};

/// Identifies a node of the syntax from one pass to the next.
pub fn address_of<N>(node: &N) -> usize {
    std::ptr::from_ref(node).addr()
}

pub fn range_of(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

pub fn type_arguments(arguments: &PathArguments) -> Vec<&syn::Type> {
    match arguments {
        PathArguments::AngleBracketed(list) => types_among(list),
        _ => vec![],
    }
}

pub fn types_among(list: &syn::AngleBracketedGenericArguments) -> Vec<&syn::Type> {
    let types = list.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    types.collect()
}

pub fn last_segment(ty: &syn::Type) -> Option<&syn::PathSegment> {
    match ty {
        syn::Type::Path(it) => it.path.segments.last(),
        _ => None,
    }
}

pub fn field_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name.to_string(),
        syn::Member::Unnamed(number) => number.index.to_string(),
    }
}

/// Splits an expression such as `a.b.c` into its first name and its fields.
pub fn field_path(expr: &Expr) -> Option<(String, Vec<String>)> {
    match expr {
        Expr::Path(it) if it.qself.is_none() => Some((it.path.get_ident()?.to_string(), vec![])),
        Expr::Field(it) => {
            let (name, mut fields) = field_path(&it.base)?;
            fields.push(field_name(&it.member));
            Some((name, fields))
        }
        _ => None,
    }
}

/// The statements of an expression that is a block without a label or an attribute.
pub fn plain_block(expr: &Expr) -> Option<&syn::Block> {
    match expr {
        Expr::Block(it) if it.attrs.is_empty() && it.label.is_none() => Some(&it.block),
        _ => None,
    }
}

pub fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
        _ => false,
    })
}

/// Whether an attribute has this word between its brackets.
pub fn lists(attribute: &Attribute, word: &str) -> bool {
    matches!(&attribute.meta, Meta::List(list) if mentions(list.tokens.clone(), word))
}
