//! Helpers and the runtime are compiled against our headers, so a project's own must describe the
//! same structs.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::compiler::run;
use super::flags::CompilerArgument;
use super::text::PreprocessedText;
use super::unit::CompilationUnit;
use crate::Error;

/// The calls that fill in a struct of the program's, with its type and the bytes that they write.
const STRUCT_WRITERS: [(&str, &str, &str); 2] = [
    (
        "freia_common_init_data freia_common_init_data_link",
        "freia_data2d",
        "2 * sizeof(void *) + 36",
    ),
    (
        "freia_common_open_input freia_common_open_output",
        "freia_dataio",
        "sizeof(struct { int numbers[7]; void *pointer; })",
    ),
];

impl CompilationUnit<'_> {
    pub(super) fn require_our_image_layout(&self, text: &PreprocessedText) -> Result<(), Error> {
        if !self.has_own_headers(text)
            || !text.has_image_calls()
            || self.accepts(freia_templates::IMAGE_LAYOUT)
        {
            return Ok(());
        }
        if !contains(&text.0, "freia_data2d") {
            return Err(Error::new(
                "it declares FREIA's functions without `freia_data2d`",
            ));
        }
        Err(Error::new(
            "its own FREIA headers lay out `freia_data2d` differently from ours: take them off the \
             search path, or keep your library with `runtime=external` and the target `aipo`",
        ))
    }

    /// The calls in which our library would write past a struct, as this file declares it.
    pub(super) fn overrunning_calls(&self, text: &PreprocessedText) -> Vec<&'static str> {
        let overruns = |(calls, name, bytes): &(&str, &str, &str)| {
            self.has_own_headers(text)
                && calls.split(' ').any(|call| contains(&text.0, call))
                && !self.accepts(&format!(
                    "int freia_fits[sizeof({name}) >= {bytes} ? 1 : -1];"
                ))
        };
        let writers = STRUCT_WRITERS.into_iter().filter(overruns);
        writers.flat_map(|(calls, ..)| calls.split(' ')).collect()
    }

    /// If `object` makes one of `calls`, recompiles it so that linking it with our library fails,
    /// and returns an error that says so. The library is not known until the link, so this cannot
    /// be refused earlier.
    pub(super) fn exclude_our_library(
        &self,
        calls: &[&str],
        object: &Path,
        folder: &Path,
    ) -> Result<(), Error> {
        if calls.is_empty() {
            return Ok(());
        }
        let bytes = fs::read(object).map_err(Error::at(object))?;
        let is_made = |call: &&&str| contains(&bytes, call);
        let calls = Vec::from_iter(calls.iter().filter(is_made));
        let Some(first) = calls.first() else {
            return Ok(());
        };
        // Our library defines this symbol too, so linking both is a duplicate definition. As a
        // COMDAT group it can still be defined by several of the user's objects.
        let clash = |call: &&&str| {
            let name = format!("__{call}_needs_our_structs");
            format!(
                r#"__asm__(".pushsection .rodata.{name},\"aG\",%progbits,{name},comdat\n"
                    ".globl {name}\n{name}: .byte 0\n.popsection");"#
            )
        };
        let header = folder.join("own-structs.h");
        let text = String::from_iter(calls.iter().map(clash));
        fs::write(&header, text).map_err(Error::at(&header))?;
        let mut command = self.on_source(&[]);
        command.args(["-w", "-c", "-include"]).arg(&header);
        let compiled = run(command.arg("-o").arg(object));
        fs::remove_file(&header).map_err(Error::at(&header))?;
        compiled?;
        Err(Error::new(format!(
            "its own FREIA headers declare a struct that is too small for our `{first}`, so it \
             links only with your own library; to use ours, take them off the search path"
        )))
    }

    /// Whether the accessors and checks that a header defines may be other than ours.
    pub(super) fn has_foreign_accessors(&self, text: &PreprocessedText) -> bool {
        let name = "freiaCommonData.h";
        let read = |file: &Path| fs::read(self.compiler.folder.join(file)).ok();
        let mut headers = text.included_files().into_iter();
        !self.config.trusts_library()
            && headers.any(|it| {
                it.to_string_lossy().ends_with(name) && read(&it) != read(&self.headers.join(name))
            })
    }

    fn has_own_headers(&self, text: &PreprocessedText) -> bool {
        let is_ours = |file: &std::path::PathBuf| file.starts_with(self.headers);
        let may_use_freia = || text.is_c() || text.includes_our_headers() || text.has_image_calls();
        !self.config.is_external() && may_use_freia() && !text.included_files().iter().any(is_ours)
    }

    /// Whether the file compiles with `code` after it.
    fn accepts(&self, code: &str) -> bool {
        let file = CompilerArgument::parse(["-include".into(), self.source.into()]);
        let probe = CompilationUnit {
            flags: &[self.flags, &file].concat(),
            source: "-".as_ref(),
            ..*self
        };
        let input = io::pipe().and_then(|(input, mut writer)| {
            writer.write_all(code.as_bytes())?;
            Ok(input)
        });
        let mut check = probe.on_source(&[]);
        input.is_ok_and(|input| run(check.args(["-fsyntax-only", "-w"]).stdin(input)).is_ok())
    }
}

pub(super) fn contains(bytes: &[u8], text: &str) -> bool {
    let text = text.as_bytes();
    (bytes.windows(text.len())).any(|it| it[0] == text[0] && it == text)
}
