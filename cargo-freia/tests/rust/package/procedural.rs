//! Procedural macros, whose output the build script cannot read.

use proc_macro::{TokenStream, TokenTree};

fn parsed(text: &str) -> TokenStream {
    text.parse().unwrap()
}

fn name_of(item: TokenStream) -> String {
    let is_keyword = |it: &TokenTree| matches!(&*it.to_string(), "enum" | "struct");
    item.into_iter().skip_while(|it| !is_keyword(it)).nth(1).unwrap().to_string()
}

/// Makes nothing, which cannot be known.
#[proc_macro_derive(Nothing)]
pub fn nothing(_: TokenStream) -> TokenStream {
    TokenStream::new()
}

#[proc_macro_derive(AllEqual)]
pub fn all_equal(item: TokenStream) -> TokenStream {
    let name = name_of(item);
    parsed(&format!("impl PartialEq for {name} {{ fn eq(&self, _: &Self) -> bool {{ true }} }}"))
}

#[proc_macro_derive(Loud)]
pub fn loud(item: TokenStream) -> TokenStream {
    let name = name_of(item);
    parsed(&format!("impl Drop for {name} {{ fn drop(&mut self) {{ println!(\"{name} ends\") }} }}"))
}

/// Turns each `add_const` of its item into a `mul_const`.
#[proc_macro_attribute]
pub fn multiplying(_: TokenStream, item: TokenStream) -> TokenStream {
    parsed(&item.to_string().replace("add_const", "mul_const"))
}

/// Reads one variable and hides another, although it is given neither.
#[proc_macro]
pub fn meddle(_: TokenStream) -> TokenStream {
    parsed("let level = negative.global_min();")
}
