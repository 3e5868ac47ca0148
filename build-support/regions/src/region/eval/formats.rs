//! What a C format string has `printf` do besides printing numbers.

use crate::preprocessed::literals;

/// A format that stores nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct PrintFormat {
    /// It may take a pointer to text without reading all of it, as `%.3s` and `%p` do.
    pub reads_in_part: bool,
}

impl PrintFormat {
    /// Reads a string literal. `None` for `%n`, which stores, for `%m`, which reads `errno`, and
    /// for anything that is not standard.
    pub fn of(spelling: &[u8]) -> Option<PrintFormat> {
        let (mut format, text) = (PrintFormat::default(), characters(spelling)?);
        let mut rest = text.iter().copied();
        while rest.any(|byte| byte == b'%') {
            let (mut has_precision, mut is_wide) = (false, false);
            let conversion = rest.find(|byte| {
                has_precision |= *byte == b'.';
                is_wide |= *byte == b'l';
                !b"-+ #'0123456789.*hljztL".contains(byte)
            });
            match conversion? {
                b's' if !is_wide => format.reads_in_part |= has_precision,
                b'p' => format.reads_in_part = true,
                other if b"%diouxXfFeEgGaAc".contains(&other) => {}
                _ => return None,
            }
        }
        Some(format)
    }
}

/// The characters of adjacent literals. `None` if an escape gives one by its number, since that
/// could be a `%`, unless it starts a terminal's control sequence.
fn characters(spelling: &[u8]) -> Option<Vec<u8>> {
    let mut characters = Vec::new();
    for literal in literals(spelling) {
        let mut rest = &spelling[literal.range.start + 1..literal.range.end - 1];
        while let Some((&first, after)) = rest.split_first() {
            let (character, length) = match (first, after) {
                (b'\\', [b'0', b'3', b'3', ..] | [b'x', b'1', b'b' | b'B', ..]) => (0x1b, 4),
                (b'\\', [b'0'..=b'7' | b'x' | b'%', ..]) => return None,
                (b'\\', _) => (b'\\', 2),
                _ => (first, 1),
            };
            characters.push(character);
            rest = rest.get(length..)?;
        }
    }
    Some(characters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_is_found_however_it_is_spelt() {
        for stores in [
            r#""%n""#,
            r#""a%" "hhn""#,
            r#""\x25n""#,
            r#""\045n""#,
            r#""%1$n""#,
        ] {
            assert_eq!(PrintFormat::of(stores.as_bytes()), None, "{stores}");
        }
        let reads_in_part = |text: &str| PrintFormat::of(text.as_bytes()).unwrap().reads_in_part;
        assert!(!reads_in_part(r#""\033[1m100%%n \"%-8s\" %.2f %" "lld\n""#));
        assert!(reads_in_part(r#""%.*s""#));
    }
}
