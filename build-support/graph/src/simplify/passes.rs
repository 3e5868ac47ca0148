//! The groups of rewrites that a user can switch off.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pass {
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

pub(super) const NAMES: [(&str, Pass); 11] = [
    ("algebra", Pass::Algebra),
    ("constants", Pass::Constants),
    ("copies", Pass::Copies),
    ("dead-code", Pass::DeadCode),
    ("duplicates", Pass::Duplicates),
    ("loops", Pass::Loops),
    ("measures", Pass::Measures),
    ("morphology", Pass::Morphology),
    ("normalise", Pass::Normalise),
    ("ranges", Pass::Ranges),
    ("sharing", Pass::Sharing),
];

/// Which passes run. By default, all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Passes {
    off: Vec<Pass>,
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

    pub(super) fn has(&self, pass: Pass) -> bool {
        !self.off.contains(&pass)
    }
}
