//! What one pass has learnt about nodes of the syntax, for the next pass to use.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use syn::punctuated::Punctuated;

use crate::frontend::rust::syntax::address_of;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hint {
    /// The call may compute on images.
    ImageCall,
    /// The image call is not an operation's method, but its result borrows nothing, so it can be
    /// hoisted too.
    PlainResult,
    /// The result of the method call is the receiver of a method that only images have.
    UsedAsImage,
    /// Dropping the call's result has no effect.
    TrivialDrop,
    /// The image call is one of `image` or `imageproc`.
    BufferCall,
    /// The argument of such a call is a number or a mode, and so borrows nothing.
    PlainArgument,
    /// The expression is an `ImageBuffer`, or leads to one.
    Buffer,
    /// The expression is a pixel or an array of a few numbers, or leads to one.
    Channels,
    /// The body of the loop uses single pixels of one.
    UsesPixels,
    /// The expression is an `Option` or an enum with fields, or leads to one.
    HasPayload,
}

#[derive(Default)]
pub struct Hints {
    /// By the address of the node.
    known: HashSet<(usize, Hint)>,
    has_changed: bool,
    /// Parsed once, so that the addresses of their nodes are the same in every pass.
    macro_arguments: HashMap<usize, Option<Rc<[syn::Expr]>>>,
}

impl Hints {
    pub fn has<N>(&self, node: &N, hint: Hint) -> bool {
        self.known.contains(&(address_of(node), hint))
    }

    pub fn note<N>(&mut self, node: &N, hint: Hint) {
        self.has_changed |= self.known.insert((address_of(node), hint));
    }

    pub fn note_image_call(&mut self, call: &syn::Expr, has_plain_result: bool) {
        self.note(call, Hint::ImageCall);
        if has_plain_result {
            self.note(call, Hint::PlainResult);
        }
    }

    /// Returns whether the pass has added a hint.
    pub fn end_pass(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// The arguments of a macro, if they are a list of expressions.
    pub fn macro_arguments(&mut self, call: &syn::Macro) -> Option<Rc<[syn::Expr]>> {
        let parser = Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        let parse = || Some(call.parse_body_with(parser).ok()?.into_iter().collect());
        let known = self.macro_arguments.entry(address_of(call));
        known.or_insert_with(parse).clone()
    }
}
