//! Rust links only the crates that it names, so a package whose C calls FREIA must name `freia`.

use proc_macro2::{TokenStream, TokenTree};

/// Whether Rust source has a path that starts with the crate `name`, or imports it.
pub fn names_crate(source: &str, name: &str) -> bool {
    fn within(tokens: TokenStream, name: &str) -> bool {
        let mut previous = String::new();
        tokens.into_iter().any(|token| {
            if let TokenTree::Group(group) = token {
                previous.clear();
                return within(group.stream(), name);
            }
            let before = std::mem::replace(&mut previous, token.to_string());
            let imports = ["use", "crate"].contains(&before.as_str()) && previous == name;
            imports || before == name && previous == ":"
        })
    }
    match source.parse() {
        Ok(tokens) => within(tokens, name),
        Err(_) => source.contains(name),
    }
}

/// `source` with `item` before its first item, and before the comments that belong to that.
pub(super) fn with_first_item(source: &str, item: &str) -> String {
    let Some(start) = start_of_items(source) else {
        let newline = !source.is_empty() && !source.ends_with('\n');
        return format!("{source}{}{item}\n", if newline { "\n" } else { "" });
    };
    let lines = source[..start].split_inclusive('\n').rev();
    let is_comment = |line: &&str| {
        let is_whole = line.ends_with('\n') && !line.contains("*/");
        is_whole && line.starts_with("//") && !line.starts_with("//!")
    };
    let comments: usize = lines.take_while(is_comment).map(str::len).sum();
    let (head, items) = source.split_at(start - comments);
    format!("{head}{item}\n\n{items}")
}

/// Where the first token after the inner attributes and their documentation is.
fn start_of_items(source: &str) -> Option<usize> {
    let tokens = Vec::from_iter(source.parse::<TokenStream>().ok()?);
    let mut rest = tokens.as_slice();
    while let [
        TokenTree::Punct(hash),
        TokenTree::Punct(bang),
        next,
        more @ ..,
    ] = rest
        && (hash.as_char(), bang.as_char()) == ('#', '!')
    {
        // Otherwise this is a line such as `#!/usr/bin/env`.
        rest = matches!(next, TokenTree::Group(_)).then_some(more)?;
    }
    Some(rest.first()?.span().byte_range().start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_item_follows_inner_attributes_and_parts_nothing() {
        for expected in [
            "@\n\nfn main() {}",
            "//! Café.\n#![allow(\n  unused)]\n\n@\n\n// Why.\n/// What.\n#[inline]\nfn f() {}\n",
            "// Licence.\n\n@\n\n/// What.\nfn f() {}\n",
            "/*\n// */\n@\n\nfn f() {}\n",
            "#![no_main]\n@\n",
            "#!/usr/bin/env run\nfn main() {}\n@\n",
            "fn unfinished( {\n@\n",
        ] {
            let source = expected.replace("@\n\n", "").replace("@\n", "");
            assert_eq!(with_first_item(&source, "@"), expected);
        }
        assert_eq!(with_first_item("//! Only.", "@"), "//! Only.\n@\n");
    }

    #[test]
    fn only_code_names_a_crate() {
        for source in [
            "use freia as _;",
            "extern crate freia;",
            "#[freia::accelerate] fn f() {}",
        ] {
            assert!(names_crate(source, "freia"), "{source}");
        }
        for source in [
            "// use freia as _;",
            "const A: &str = \"freia::\";",
            "use freia_like::a;",
        ] {
            assert!(!names_crate(source, "freia"), "{source}");
        }
    }
}
