//! What can be told about a file without libclang.

use std::path::PathBuf;

use super::{blocks, place};
use crate::Error;
use crate::driver::compiler::run;
use crate::driver::text::Text;
use crate::driver::unit::Unit;
use crate::source_map::Original;

/// What a file holds.
pub struct Survey {
    /// It has image calls, or has been converted.
    pub needs_conversion: bool,
    /// It is a program.
    pub defines_main: bool,
}

impl Unit<'_> {
    /// Fails with the compiler's own message if the file has an error.
    pub fn survey(&self) -> Result<Survey, Error> {
        let file = self.read()?;
        let is_converted = blocks::has_blocks(&file);
        // The compiler's message about half a block would not say what to do.
        if is_converted {
            self.strip(&Original::new(self.source.into(), file))?;
        }
        self.check()?;
        let text = self.preprocess()?;
        Ok(Survey {
            needs_conversion: is_converted || text.has_image_calls(),
            defines_main: defines_main(&text),
        })
    }

    /// The names, as they are written, of the included files that may be missing.
    pub fn missing_headers(&self) -> Vec<PathBuf> {
        let rule = run(self.on_source(&[]).args(["-M", "-MG", "-w"]));
        let rule = rule.map(|output| output.stdout).unwrap_or_default();
        let rule = String::from_utf8_lossy(&rule).replace("\\\n", " ");
        let rule = rule.replace("\\ ", "\0");
        // After the object and the source.
        let names = rule.split_whitespace().skip(2);
        let names = names.map(|name| PathBuf::from(name.replace('\0', " ")));
        let exists = |name: &PathBuf| self.compiler.folder.join(name).exists();
        let (found, missing): (Vec<_>, Vec<_>) = names.partition(exists);
        // One that is named from the compiler's folder looks as though it had been found.
        if missing.is_empty() { found } else { missing }
    }
}

fn defines_main(text: &Text) -> bool {
    let mut lines = text.0.split(|&byte| byte == b'\n');
    if !lines.any(|line| str::from_utf8(line).map_or(true, |line| line.contains("main"))) {
        return false;
    }
    let mut depth = 0;
    let outermost = place::code_of(&text.0).filter(|token| {
        let was_outside = depth == 0;
        depth += i32::from(b"({".contains(&token[0])) - i32::from(b")}".contains(&token[0]));
        was_outside
    });
    let outermost = Vec::from_iter(outermost);
    outermost
        .windows(3)
        .any(|three| *three[0] == *b"main" && *three[1] == *b"(" && !b";,_".contains(&three[2][0]))
}
