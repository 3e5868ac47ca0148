//! The one way in which templates are filled in.

use minijinja::{Environment, UndefinedBehavior, Value};

/// An undefined name is an error, not empty text.
pub(crate) fn strict(mut environment: Environment<'static>) -> Environment<'static> {
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment
}

/// A user's build script has minijinja without its built-in functions and filters. They are left out here
/// in every build, so that a test finds a template that needs one.
pub(crate) fn render(template: &str, values: Value) -> String {
    let mut environment = strict(Environment::empty());
    environment.add_filter("literal", literal);
    environment.add_test("none", |value: &Value| value.is_none());
    let text = environment.render_str(template, values);
    text.expect("the template is fixed, and is given all that it names")
}

/// `text` as C string literals, one to a line. Octal escapes leave no quote, trigraph or comment.
fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'?' => "\\?".to_owned(),
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let quote = |line: &str| format!("    \"{}\"", String::from_iter(line.bytes().map(escape)));
    let lines = text
        .split_inclusive('\n')
        .chain(text.is_empty().then_some(""));
    Vec::from_iter(lines.map(quote)).join("\n")
}
