//! The attribute that `freia` re-exports. Use it from there.
//!
//! It analyses nothing. `freia_build::Build` leaves a new body for each function that it
//! accelerates, and this puts the user's own tokens back into that, so that they keep their spans.

use std::{env, fs};

use proc_macro::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};

/// Names the file of new bodies. Each has five fields, ended by NULs: the source's path, the
/// `line:column` of the old body, the old body's words, the new text, and the `cfg` options that
/// the build script took to be unset, each with a comma after it.
const BODIES_VARIABLE: &str = "__FREIA_RUST_BODIES";

/// With a number, stands for that token of the old body. For a group, the new contents follow.
const TOKEN_PREFIX: &str = "__freia_token_";

/// With a number, gives the span of that token of the old body to the tokens in the next group.
const SPAN_PREFIX: &str = "__freia_span_";

// `freia` documents it, where its examples can run.
#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn accelerate(arguments: TokenStream, item: TokenStream) -> TokenStream {
    if let Some(argument) = arguments.into_iter().next() {
        return with_error(item, argument.span(), "`accelerate` takes no arguments");
    }
    let is_keyword = |token: TokenTree| matches!(&*token.to_string(), "fn" | "impl" | "mod");
    let mut words = item.clone().into_iter();
    if !words.any(|token| matches!(token, TokenTree::Ident(_)) && is_keyword(token)) {
        let message = "`accelerate` goes on a function, an `impl` or an inline module";
        return with_error(item, Span::call_site(), message);
    }
    let bodies = env::var_os(BODIES_VARIABLE).filter(|_| is_generating_code());
    match bodies.and_then(|path| fs::read_to_string(path).ok()) {
        Some(text) => {
            let fields: Vec<&str> = text.split('\0').collect();
            let mut unset = String::new();
            let new = replace_bodies(item.clone(), fields.as_chunks().0, &mut unset);
            if unset.is_empty() {
                return new;
            }
            // A build script or a flag may set them after all.
            let parsed = |text: String| text.parse().unwrap_or_default();
            let if_set = parsed(format!("#[cfg(any({unset}))]"));
            let if_unset = parsed(format!("#[cfg(not(any({unset})))]"));
            TokenStream::from_iter([if_set, item, if_unset, new])
        }
        None => item,
    }
}

/// False in `cargo check`, Clippy and editors. They get the code as written, and so give all their hints.
fn is_generating_code() -> bool {
    let arguments = Vec::from_iter(env::args_os().map(|it| it.to_string_lossy().into_owned()));
    let has = |start: &str| arguments.iter().any(|it| it.starts_with(start));
    // A long command line is in a file.
    has("@")
        || (has("--crate-name") && !arguments.iter().any(|it| it == "--emit=dep-info,metadata"))
}

fn with_error(mut item: TokenStream, span: Span, message: &str) -> TokenStream {
    let error = format!("::core::compile_error!{{{}}}", Literal::string(message));
    item.extend(with_span(error.parse().unwrap_or_default(), span));
    item
}

fn with_span(tokens: TokenStream, span: Span) -> impl Iterator<Item = TokenTree> {
    tokens.into_iter().map(move |mut token| {
        token.set_span(span);
        token
    })
}

fn replace_bodies(tokens: TokenStream, bodies: &[[&str; 5]], unset: &mut String) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            let inside = new_body(&group, bodies, unset).unwrap_or_else(|| group.stream());
            refilled(&group, replace_bodies(inside, bodies, unset))
        }
        other => other,
    };
    tokens.into_iter().map(replace).collect()
}

fn refilled(model: &Group, contents: TokenStream) -> TokenTree {
    // Only an untouched group keeps the spans of its two delimiters.
    if contents.to_string() == model.stream().to_string() {
        return model.clone().into();
    }
    let mut group = Group::new(model.delimiter(), contents);
    group.set_span(model.span());
    group.into()
}

fn new_body(old: &Group, bodies: &[[&str; 5]], unset: &mut String) -> Option<TokenStream> {
    let position = format!("{}:{}", old.span().line(), old.span().column());
    let mut here = bodies.iter().filter(|body| body[1] == position).peekable();
    here.peek()?;
    let path = old.span().local_file()?.canonicalize().ok()?;
    let [_, _, words, text, options] = here.find(|body| path == *body[0])?;
    let mut tokens = Vec::new();
    flatten(old.stream(), &mut tokens);
    // Another attribute may have changed the body since the build script read it.
    if String::from_iter(tokens.iter().map(word)) != *words {
        return None;
    }
    *unset = (*options).to_owned();
    restore(text.parse().ok()?, &tokens)
}

/// Lists each group before what it holds.
fn flatten(tokens: TokenStream, list: &mut Vec<TokenTree>) {
    for token in tokens {
        list.push(token.clone());
        if let TokenTree::Group(group) = token {
            flatten(group.stream(), list);
        }
    }
}

/// Strings are left out, since those of doc comments are spelt in more than one way.
fn word(token: &TokenTree) -> String {
    let text = match token {
        TokenTree::Group(_) => String::new(),
        _ => token.to_string(),
    };
    match text.contains(['"', '\'']) {
        true => " ".to_owned(),
        false => text + " ",
    }
}

fn restore(text: TokenStream, old: &[TokenTree]) -> Option<TokenStream> {
    let mut restored = Vec::new();
    let mut tokens = text.into_iter();
    while let Some(token) = tokens.next() {
        let number_after = |prefix| match &token {
            TokenTree::Ident(name) => name.to_string().strip_prefix(prefix)?.parse::<usize>().ok(),
            _ => None,
        };
        if let Some(number) = number_after(SPAN_PREFIX) {
            let TokenTree::Group(next) = tokens.next()? else {
                return None;
            };
            let span = old.get(number)?.span();
            restored.extend(with_span(restore(next.stream(), old)?, span));
            continue;
        }
        restored.push(match (number_after(TOKEN_PREFIX), token) {
            (Some(number), _) => match old.get(number)? {
                TokenTree::Group(model) => {
                    let TokenTree::Group(contents) = tokens.next()? else {
                        return None;
                    };
                    refilled(model, restore(contents.stream(), old)?)
                }
                leaf => leaf.clone(),
            },
            (None, TokenTree::Group(group)) => {
                Group::new(group.delimiter(), restore(group.stream(), old)?).into()
            }
            (None, leaf) => leaf,
        });
    }
    Some(restored.into_iter().collect())
}
