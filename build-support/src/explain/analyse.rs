//! Takes a build's files through the compiler again, for the findings alone.

use crate::Error;
use crate::driver::plan::{compile_together, worth_reading};
use crate::driver::recipe::Recipe;
use crate::driver::text::Text;
use crate::driver::unit::Unit;
use crate::findings::Findings;

impl Recipe {
    /// Hands the findings to `read`, unless there is nothing to analyse.
    pub(super) fn analyse(
        &self,
        read: impl FnOnce(&[&(Unit, Text)], Findings) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let units = self.sources.iter().map(|source| Unit {
            compiler: &self.compiler,
            flags: &self.flags,
            headers: &self.headers,
            source,
            target: self.target,
            passes: &self.passes,
        });
        let files = units.map(|unit| {
            let text = unit.check().and_then(|()| unit.preprocess())?;
            Ok((unit, text))
        });
        let files = files.collect::<Result<Vec<_>, Error>>()?;
        let chosen: Vec<_> = worth_reading(&files).iter().map(|&at| &files[at]).collect();
        match compile_together(&chosen).map_err(Error::new)? {
            Some(compiled) => read(&chosen, compiled.findings),
            None => Ok(()),
        }
    }
}
