//! Helpers are compiled against our headers, so a project's own must describe the same images.

use std::io::{self, Write};

use super::compiler::run;
use super::flags::Argument;
use super::text::Text;
use super::unit::Unit;
use crate::Error;

impl Unit<'_> {
    pub(super) fn require_our_image_layout(&self, text: &Text) -> Result<(), Error> {
        let has_ours = || (text.included_files().iter()).any(|it| it.starts_with(self.headers));
        if self.target.is_external() || has_ours() || !text.has_image_calls() {
            return Ok(());
        }
        let (input, mut writer) = io::pipe().map_err(Error::new)?;
        let written = writer.write_all(freia_templates::IMAGE_LAYOUT.as_bytes());
        written.map_err(Error::new)?;
        drop(writer);
        let file = Argument::parse(["-include".into(), self.source.into()]);
        let probe = Unit {
            flags: &[self.flags, &file].concat(),
            source: "-".as_ref(),
            ..*self
        };
        let differs = "its own FREIA headers lay out `freia_data2d` differently from ours: take them \
                       off the search path, or keep your library with `runtime=external` and the \
                       target `aipo`";
        let mut check = probe.on_source(&[]);
        let outcome = run(check.args(["-fsyntax-only", "-w"]).stdin(input));
        outcome.map(drop).map_err(|_| Error::new(differs))
    }
}
