//! What the driver reads from preprocessed text without parsing it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use freia_regions::library::opencv::api::VOCABULARY;

/// The start of the name of every call that the compiler can fuse.
pub const CALL_PREFIXES: &[&str] = &["freia_aipo_", "freia_cipo_"];

/// `__STDC_VERSION__` and the name that every supported libclang has for that standard.
const STANDARDS: &[(u32, &str)] = &[
    (201711, "2x"),
    (201113, "17"),
    (199902, "11"),
    (199410, "99"),
];

/// The same for `__cplusplus`.
const CPP_STANDARDS: &[(u32, &str)] = &[
    (202003, "++2b"),
    (201704, "++2a"),
    (201403, "++17"),
    (201104, "++14"),
    (201103, "++11"),
    (0, "++98"),
];

/// A file after the user's preprocessor, with line markers and macro definitions.
#[derive(Hash)]
pub struct PreprocessedText(pub Vec<u8>);

/// A line such as `# 1 "name.h" 1 3`.
pub struct LineMarker<'a> {
    /// The number of the next line.
    pub line: usize,
    /// Escaped as a C string.
    pub file: &'a [u8],
    flags: &'a [u8],
}

impl<'a> LineMarker<'a> {
    /// `None` if `line` is not a line marker.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let rest = line.strip_prefix(b"# ")?;
        let open = rest.iter().position(|&byte| byte == b'"')?;
        let close = rest.iter().rposition(|&byte| byte == b'"')?;
        Some(Self {
            line: str::from_utf8(&rest[..open]).ok()?.trim().parse().ok()?,
            file: rest.get(open + 1..close)?,
            flags: &rest[close + 1..],
        })
    }

    /// Whether an `#include` starts here.
    pub fn enters(&self) -> bool {
        self.flags.contains(&b'1')
    }

    /// Whether an `#include` has ended here.
    pub fn returns(&self) -> bool {
        self.flags.contains(&b'2')
    }

    /// Whether this names no file, as `<command-line>` does.
    pub fn is_built_in(&self) -> bool {
        self.file.starts_with(b"<") && self.file.ends_with(b">")
    }

    fn is_our_header(&self) -> bool {
        self.flags.contains(&b'3') && self.is_freia_header()
    }

    fn is_opencv_header(&self) -> bool {
        let mut folders = self.file.rsplit(|&byte| byte == b'/').skip(1);
        folders.any(|folder| folder == b"opencv2")
    }

    /// Ours or a board's.
    fn is_freia_header(&self) -> bool {
        let name = self.file.rsplit(|&byte| byte == b'/').next();
        let is_ours = |name: &[u8]| name.starts_with(b"freia") && name.ends_with(b".h");
        name.is_some_and(is_ours)
    }

    /// The file that an `#include` opens here. `#line` names files that need not exist.
    pub fn included_file(&self) -> Option<PathBuf> {
        (self.enters() && !self.is_built_in()).then(|| self.path())
    }

    /// The name of the file, unescaped.
    pub fn path(&self) -> PathBuf {
        let mut name = Vec::new();
        let mut bytes = self.file.iter().copied();
        while let Some(byte) = bytes.next() {
            name.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
                None => byte,
                Some(b't') => b'\t',
                Some(b'n') => b'\n',
                Some(high @ b'0'..=b'3') => {
                    let digits = bytes.by_ref().take(2);
                    digits.fold(high & 7, |code, digit| code << 3 | digit & 7)
                }
                Some(escaped) => escaped,
            });
        }
        String::from_utf8_lossy(&name).as_ref().into()
    }
}

impl PreprocessedText {
    fn lines(&self) -> impl Iterator<Item = &[u8]> {
        freia_regions::preprocessed::lines(&self.0)
    }

    /// The included files that are not the system's or ours.
    #[cfg(feature = "bindgen")]
    pub(crate) fn own_headers(&self) -> impl Iterator<Item = PathBuf> {
        let markers = self.lines().filter_map(LineMarker::parse);
        let own = markers.filter(|marker| !marker.flags.contains(&b'3'));
        own.filter_map(|marker| marker.included_file())
    }

    fn definition(&self, name: &str) -> Option<&[u8]> {
        let start = format!("#define {name} ");
        let found = self.lines().find_map(|l| l.strip_prefix(start.as_bytes()));
        found.map(<[u8]>::trim_ascii)
    }

    /// Whether it names an image operation outside our headers. A build without
    /// such a file is not worth loading libclang for.
    pub fn has_image_calls(&self) -> bool {
        let may_name_one = self.is_c() || String::from_utf8_lossy(&self.0).contains("freia_");
        let mut in_our_header = false;
        let mut lines = self.lines().take_while(|_| may_name_one);
        lines.any(|line| {
            if let Some(marker) = LineMarker::parse(line) {
                in_our_header = marker.is_our_header();
            }
            let contains = |name: &&str| super::layout::contains(line, name);
            !in_our_header && !line.starts_with(b"#") && CALL_PREFIXES.iter().any(contains)
        })
    }

    /// Whether this is C++ that includes OpenCV, and names an image or a call that can be fused.
    pub fn has_opencv_calls(&self) -> bool {
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let code = self.own_lines().filter(|line| !line.starts_with(b"#"));
        let mut words = code.flat_map(|line| line.split(|byte| !is_in_word(byte)));
        let mut markers = self.lines().filter_map(LineMarker::parse);
        let names = (VOCABULARY.names)();
        !self.is_c()
            && markers.any(|marker| marker.is_opencv_header())
            && words.any(|word| names.iter().any(|name| name.as_bytes() == word))
    }

    /// The lines that are neither the system's nor OpenCV's.
    pub(super) fn own_lines(&self) -> impl Iterator<Item = &[u8]> {
        let mut is_own = true;
        self.lines().filter(move |line| {
            let Some(marker) = LineMarker::parse(line) else {
                return is_own;
            };
            is_own = !marker.flags.contains(&b'3') && !marker.is_opencv_header();
            false
        })
    }

    pub(crate) fn is_c(&self) -> bool {
        self.definition("__cplusplus").is_none()
    }

    /// Whether it includes a header of FREIA.
    pub fn includes_our_headers(&self) -> bool {
        self.lines()
            .filter_map(LineMarker::parse)
            .any(|marker| marker.is_freia_header())
    }

    /// Every file that was included, at any depth.
    pub(crate) fn included_files(&self) -> BTreeSet<PathBuf> {
        let markers = self.lines().filter_map(LineMarker::parse);
        markers.filter_map(|m| m.included_file()).collect()
    }

    /// `header`, and every file that was included from within it.
    pub(super) fn files_read_for(&self, header: &Path) -> Vec<PathBuf> {
        let markers = self.lines().filter_map(LineMarker::parse);
        let markers = markers.skip_while(|it| it.included_file().is_none_or(|file| file != header));
        let mut depth = 0;
        let inside = markers.take_while(|marker| {
            depth += i32::from(marker.enters()) - i32::from(marker.returns());
            depth > 0
        });
        inside.filter_map(|it| it.included_file()).collect()
    }

    /// Flags that make libclang agree with the compiler's predefined macros, which show its
    /// defaults as well as the user's flags.
    pub(crate) fn dialect(&self) -> Vec<String> {
        let (name, standards) = match self.is_c() {
            true => ("__STDC_VERSION__", STANDARDS),
            false => ("__cplusplus", CPP_STANDARDS),
        };
        let version = self
            .definition(name)
            .and_then(|text| str::from_utf8(text).ok()?.strip_suffix('L')?.parse().ok())
            .unwrap_or(0);
        let standard = standards.iter().find(|&&(first, _)| version >= first);
        let year = standard.map_or("89", |&(_, year)| year);
        let choose = |name, yes, no| self.definition(name).map_or(no, |_| yes);
        let mut flags = vec![
            format!("-std={}{year}", choose("__STRICT_ANSI__", "c", "gnu")),
            choose("__CHAR_UNSIGNED__", "-funsigned-char", "-fsigned-char").to_owned(),
        ];
        // GCC for bare-metal ARM has these by default, and Clang for the same triple does not.
        if self.definition("__ARM_SIZEOF_MINIMAL_ENUM") == Some(b"1") {
            flags.push("-fshort-enums".to_owned());
        }
        flags
    }

    /// The text to give to the compiler that preprocessed it. Clang, unlike GCC, expands macros
    /// in preprocessed text, so for it each definition turns into an `#undef`, which also removes
    /// predefined macros such as `linux`.
    pub(crate) fn without_live_macros(self) -> Vec<u8> {
        if self.definition("__clang__").is_none() {
            return self.0;
        }
        let mut text = Vec::with_capacity(self.0.len());
        for line in self.lines() {
            match line.strip_prefix(b"#define ") {
                Some(definition) => {
                    text.extend(b"#undef ");
                    text.extend(definition.iter().take_while(|b| !b" (\r\n".contains(b)));
                    text.push(b'\n');
                }
                None => text.extend(line),
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_outside_our_headers_count() {
        let header = "# 1 \"/i/freiaAtomicOp.h\" 1 3\nint freia_aipo_not();\n# 2 \"a.c\" 2\n\
                      #define NOT freia_aipo_not\n";
        assert!(!PreprocessedText(header.into()).has_image_calls());
        assert!(PreprocessedText(format!("{header}freia_aipo_not();\n").into()).has_image_calls());
    }

    #[test]
    fn included_files_are_unescaped_and_exclude_line_directives() {
        let text = br#"# 1 "<built-in>" 1
# 1 "caf\303\251 \"x\".h" 1 3
# 7 "grammar.y"
"#;
        let files = PreprocessedText(text.into()).included_files();
        assert_eq!(Vec::from_iter(files), [PathBuf::from("café \"x\".h")]);
    }

    #[test]
    fn the_dialect_follows_the_predefined_macros() {
        let text = "#define __STDC_VERSION__ 199901L\n#define __STRICT_ANSI__ 1\n";
        assert_eq!(
            PreprocessedText(text.into()).dialect(),
            ["-std=c99", "-fsigned-char"]
        );
        let text = "#define __STDC_VERSION__ 202311L\n#define __CHAR_UNSIGNED__ 1\n";
        assert_eq!(
            PreprocessedText(text.into()).dialect(),
            ["-std=gnu2x", "-funsigned-char"]
        );
    }
}
