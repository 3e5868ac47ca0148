//! How much scratch memory regions need, for frames of one size.

use anyhow::{Context, Result};
use freia_build::internal::Recipe;
use serde_json::{Value, json};

use super::{ExplainedRegion, Explanation};

/// A count is `None` if it depends on values that are known only at run time.
#[derive(Clone, Copy)]
pub(super) struct Scratch {
    frame: (usize, usize),
    bytes: Option<u64>,
    /// If every depth that the program leaves open turns out to be 8 bits.
    bytes_at_8_bits: Option<u64>,
}

/// Whether a variant serves 8-bit images, and its bytes.
type Need = (bool, Option<u64>);

impl Scratch {
    /// What serves each of `needs`, one at a time.
    fn greatest(frame: (usize, usize), needs: &[Need]) -> Scratch {
        let most = |any_depth: bool| {
            let mut needs = needs.iter().filter(|it| any_depth || it.0);
            needs.try_fold(0, |most: u64, it| Some(most.max(it.1?)))
        };
        Scratch {
            frame,
            bytes: most(true),
            bytes_at_8_bits: most(false),
        }
    }

    pub fn text(self) -> String {
        let (width, height) = self.frame;
        let Some(bytes) = self.bytes else {
            return "depends on values at run time; `freia_scratch_peak` measures it".to_owned();
        };
        let fewer = self.bytes_at_8_bits.filter(|it| (1..bytes).contains(it));
        let fewer = fewer.map(|it| format!(", or {it} if they have 8 bits"));
        let fewer = fewer.unwrap_or_default();
        format!("{bytes} bytes for frames of {width}x{height}{fewer}")
    }

    pub fn json(self) -> Value {
        json!({
            "width": self.frame.0,
            "height": self.frame.1,
            "bytes": self.bytes,
            "bytes_at_8_bits": self.bytes_at_8_bits,
        })
    }
}

impl Explanation {
    /// Works out the scratch of the build that was added last, and of its regions.
    ///
    /// # Errors
    ///
    /// If the build's C compiler, or this machine's, fails.
    pub fn add_scratch(&mut self, recipe: &Recipe) -> Result<()> {
        let Some(build) = self
            .builds
            .last_mut()
            .filter(|it| it.target.to_string() == "cpu")
        else {
            return Ok(());
        };
        let regions = &mut self.regions[build.regions.clone()];
        let variants = regions.iter().flat_map(ExplainedRegion::variants);
        let variants = Vec::from_iter(variants.map(|(.., variant)| variant));
        let graphs = Vec::from_iter(variants.iter().map(|it| &it.after));
        let folder = tempfile::tempdir()?;
        let all = recipe.scratch_bytes(&graphs, folder.path());
        let all = all.context("cannot work out the scratch memory")?;
        let is_8_bit = (variants.iter()).map(|it| it.depths.iter().all(|it| it.bytes() == 1));
        let all = Vec::from_iter(is_8_bit.zip(all));

        let (frame, mut rest) = (recipe.config.settings.frame, &all[..]);
        for region in regions {
            let own = rest.split_off(..region.variants().count());
            region.scratch = own.map(|own| Scratch::greatest(frame, own));
        }
        build.scratch = Some(Scratch::greatest(frame, &all));
        Ok(())
    }
}
