//! The groups of rewrites that a user can switch off.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum SimplifyPass {
    Algebra,
    Constants,
    Copies,
    DeadCode,
    Duplicates,
    Loops,
    Measures,
    Morphology,
    Normalise,
    Ranges,
    Sharing,
}

pub(super) const NAMES: [(&str, SimplifyPass); 11] = [
    ("algebra", SimplifyPass::Algebra),
    ("constants", SimplifyPass::Constants),
    ("copies", SimplifyPass::Copies),
    ("dead-code", SimplifyPass::DeadCode),
    ("duplicates", SimplifyPass::Duplicates),
    ("loops", SimplifyPass::Loops),
    ("measures", SimplifyPass::Measures),
    ("morphology", SimplifyPass::Morphology),
    ("normalise", SimplifyPass::Normalise),
    ("ranges", SimplifyPass::Ranges),
    ("sharing", SimplifyPass::Sharing),
];

/// Which passes run. By default, all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Passes {
    off: Vec<SimplifyPass>,
}

impl Passes {
    /// All passes but those named. The error is a message for the user.
    pub fn without(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Passes, String> {
        let find = |name: &str| match NAMES.iter().find(|(known, _)| *known == name) {
            Some(&(_, pass)) => Ok(pass),
            None => {
                let known = NAMES.map(|(known, _)| known);
                let (hint, known) = (crate::suggest::hint(name, known), known.join(", "));
                Err(format!(
                    "unknown pass `{name}`{hint} the passes are {known}"
                ))
            }
        };
        let off = names.into_iter().map(|name| find(name.as_ref()));
        Ok(Passes {
            off: off.collect::<Result<_, _>>()?,
        })
    }

    /// The names that [`without`](Self::without) was given.
    pub fn disabled(&self) -> impl Iterator<Item = &'static str> {
        let off = NAMES.iter().filter(|(_, pass)| !self.has(*pass));
        off.map(|&(name, _)| name)
    }

    pub(super) fn has(&self, pass: SimplifyPass) -> bool {
        !self.off.contains(&pass)
    }
}
