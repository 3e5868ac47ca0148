//! The settings that reach a target, and the one table that gives them their keys and limits.

use std::ops::RangeInclusive;

use crate::mapping::{FRAME, FrameSize};
use freia_graph::suggest;

/// What the manifest and `FREIA_SETTINGS` can choose. `docs/settings.md` describes each field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetSettings {
    pub runtime: RuntimeLibrary,
    pub trust_library: bool,
    /// 0 leaves the count to the machine that runs the program.
    pub threads: usize,
    pub call_per_operation: bool,
    pub isa: InstructionSets,
    pub opencl_device: String,
    pub opencl_always: bool,
    pub spoc_depth: usize,
    pub mppa_slots: usize,
    pub sigmac_cores: usize,
    pub terapix: TerapixSettings,
    /// The width and height that a schedule's figures are for. It has no key, and shapes no code:
    /// only `explain --frame` sets it.
    pub frame: FrameSize,
    /// The code is exported and not linked here, so even an accelerator whose builds need our simulator
    /// gets a board's interface. It has no key.
    pub for_board: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TerapixSettings {
    pub cuts: CutStrategy,
    pub pes: usize,
    pub memory: usize,
    pub gram_width: usize,
    pub gram_height: usize,
    pub dma_cycles: usize,
    pub full_duplex: bool,
}

/// The FREIA library that a program is linked with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuntimeLibrary {
    /// The `freia` crate.
    Bundled,
    /// A board's own.
    External,
}

/// The instruction sets that helpers and the runtime are compiled for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum InstructionSets {
    /// Each one of the machine's, to be chosen at run time.
    #[default]
    All,
    Plain,
    Sse2,
    Avx2,
    Avx512,
    Neon,
}

impl InstructionSets {
    /// The value of `FREIA_RT_ONLY_ISA` in `freia_isa.h`, if there is only one set.
    pub fn only(self) -> Option<&'static str> {
        match self {
            Self::All => None,
            Self::Plain => Some("FREIA_RT_PLAIN"),
            Self::Sse2 => Some("FREIA_RT_SSE2"),
            Self::Avx2 => Some("FREIA_RT_AVX2"),
            Self::Avx512 => Some("FREIA_RT_AVX512"),
            Self::Neon => Some("FREIA_RT_NEON"),
        }
    }
}

/// How the `terapix` target divides a graph into passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CutStrategy {
    None,
    Compute,
    Enumerate,
}

impl Default for TargetSettings {
    fn default() -> Self {
        TargetSettings {
            runtime: RuntimeLibrary::Bundled,
            trust_library: false,
            threads: 0,
            call_per_operation: false,
            isa: InstructionSets::All,
            opencl_device: String::new(),
            opencl_always: false,
            spoc_depth: 8,
            mppa_slots: 4,
            sigmac_cores: 256,
            terapix: TerapixSettings {
                cuts: CutStrategy::Enumerate,
                pes: 128,
                memory: 1024,
                gram_width: 64,
                gram_height: 32,
                dma_cycles: 24,
                full_duplex: false,
            },
            frame: FRAME,
            for_board: false,
        }
    }
}

/// A field of [`TargetSettings`], with the values that it may take.
pub enum SettingField<'a> {
    Number(&'a mut usize, RangeInclusive<usize>),
    Flag(&'a mut bool),
    Text(&'a mut String),
    Choice(&'a mut dyn NamedVariants),
}

/// An enum whose variants users choose by name.
pub trait NamedVariants {
    /// In the order of the variants.
    fn names(&self) -> &'static [&'static str];
    fn index(&self) -> usize;
    fn select(&mut self, index: usize);
}

macro_rules! named_variants {
    ($type:ty { $($variant:ident = $name:literal),+ }) => {
        impl NamedVariants for $type {
            fn names(&self) -> &'static [&'static str] {
                &[$($name),+]
            }

            fn index(&self) -> usize {
                *self as usize
            }

            fn select(&mut self, index: usize) {
                *self = [$(Self::$variant),+][index];
            }
        }
    };
}

named_variants!(RuntimeLibrary { Bundled = "bundled", External = "external" });
named_variants!(InstructionSets {
    All = "all", Plain = "plain", Sse2 = "sse2", Avx2 = "avx2", Avx512 = "avx512", Neon = "neon"
});
named_variants!(CutStrategy { None = "none", Compute = "compute", Enumerate = "enumerate" });

impl TargetSettings {
    /// Each field with its key. `a.b` is `b` in the table `[package.metadata.freia.a]`.
    #[rustfmt::skip]
    fn table(&mut self) -> impl Iterator<Item = (&'static str, SettingField<'_>)> {
        use SettingField::{Choice, Flag, Number, Text};
        [
            ("runtime",             Choice(&mut self.runtime)),
            ("trust-library",       Flag(&mut self.trust_library)),
            ("threads",             Number(&mut self.threads, 0..=256)),
            ("call-per-operation",  Flag(&mut self.call_per_operation)),
            ("isa",                 Choice(&mut self.isa)),
            ("opencl.device",       Text(&mut self.opencl_device)),
            ("opencl.always",       Flag(&mut self.opencl_always)),
            ("spoc.depth",          Number(&mut self.spoc_depth, 1..=32)),
            ("mppa.slots",          Number(&mut self.mppa_slots, 2..=254)),
            ("sigmac.cores",        Number(&mut self.sigmac_cores, 2..=256)),
            ("terapix.cuts",        Choice(&mut self.terapix.cuts)),
            ("terapix.pes",         Number(&mut self.terapix.pes, 4..=4096)),
            ("terapix.memory",      Number(&mut self.terapix.memory, 16..=65536)),
            ("terapix.gram-width",  Number(&mut self.terapix.gram_width, 3..=1024)),
            ("terapix.gram-height", Number(&mut self.terapix.gram_height, 3..=1024)),
            ("terapix.dma-cycles",  Number(&mut self.terapix.dma_cycles, 0..=65536)),
            ("terapix.full-duplex", Flag(&mut self.terapix.full_duplex)),
        ]
        .into_iter()
    }

    pub fn keys() -> Vec<&'static str> {
        Self::default().table().map(|(key, _)| key).collect()
    }

    pub fn field(&mut self, key: &str) -> Option<SettingField<'_>> {
        let row = self.table().find(|(name, _)| *name == key);
        row.map(|(_, setting)| setting)
    }

    /// Sets one field from text. The error does not name the key.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let Some(setting) = self.field(key) else {
            let (hint, keys) = (suggest::hint(key, Self::keys()), Self::keys().join("`, `"));
            return Err(format!("unknown setting{hint} the settings are `{keys}`"));
        };
        setting.parse(value)
    }

    /// Applies a comma-separated list of `KEY=VALUE`.
    pub fn set_all(&mut self, list: &str) -> Result<(), String> {
        for item in list.split(',').filter(|item| !item.trim().is_empty()) {
            let pair = item.split_once('=');
            let (key, value) = pair.ok_or_else(|| format!("expected KEY=VALUE, found `{item}`"))?;
            let (key, value) = (key.trim(), value.trim().trim_matches('"'));
            self.set(key, value)
                .map_err(|cause| format!("`{key}`: {cause}"))?;
        }
        Ok(())
    }

    /// The keys and values, as [`Self::set`] takes them, of the fields that are not at their defaults.
    pub fn changed(&self) -> Vec<(&'static str, String)> {
        let texts = |mut settings: Self| {
            Vec::from_iter(settings.table().map(|(key, setting)| (key, setting.text())))
        };
        let (mut changed, defaults) = (texts(self.clone()), texts(Self::default()));
        changed.retain(|pair| !defaults.contains(pair));
        changed
    }
}

impl SettingField<'_> {
    /// The values that it takes, worded to follow "expected".
    pub fn expected(&self) -> String {
        match self {
            Self::Number(_, limits) => {
                format!("a whole number from {} to {}", limits.start(), limits.end())
            }
            Self::Flag(_) => "true or false".to_owned(),
            Self::Text(_) => "a string".to_owned(),
            Self::Choice(choice) => format!("one of \"{}\"", choice.names().join("\", \"")),
        }
    }

    /// Stores the value that `text` spells, if the field may take it.
    pub fn parse(self, text: &str) -> Result<(), String> {
        let error = format!("expected {}, found `{text}`", self.expected());
        match self {
            Self::Number(number, limits) => {
                *number = (text.parse().ok().filter(|it| limits.contains(it))).ok_or(error)?;
            }
            Self::Flag(flag) => *flag = text.parse().or(Err(error))?,
            Self::Text(string) => text.clone_into(string),
            Self::Choice(choice) => {
                let index = choice.names().iter().position(|&name| name == text);
                choice.select(index.ok_or(error)?);
            }
        }
        Ok(())
    }

    fn text(&self) -> String {
        match self {
            Self::Number(number, _) => number.to_string(),
            Self::Flag(flag) => flag.to_string(),
            Self::Text(string) => string.to_string(),
            Self::Choice(choice) => choice.names()[choice.index()].to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_is_allowed_and_reads_back() {
        for (key, default) in TargetSettings::default().table() {
            let mut settings = TargetSettings::default();
            assert_eq!(settings.set(key, &default.text()), Ok(()), "{key}");
            assert_eq!(settings, TargetSettings::default(), "{key}");
        }
    }

    #[test]
    fn a_list_sets_fields() {
        let mut settings = TargetSettings::default();
        let list = " spoc.depth = 3, runtime=\"external\",mppa.slots=4,";
        settings.set_all(list).unwrap();
        assert_eq!(settings.spoc_depth, 3);
        assert_eq!(settings.runtime, RuntimeLibrary::External);
        let changed = [("runtime", "external".into()), ("spoc.depth", "3".into())];
        assert_eq!(settings.changed(), changed);
    }

    #[test]
    fn a_bad_key_or_value_is_named() {
        let error = |list| TargetSettings::default().set_all(list).unwrap_err();
        assert_eq!(
            error("spoc.depth=33"),
            "`spoc.depth`: expected a whole number from 1 to 32, found `33`"
        );
        assert_eq!(
            error("runtime=ours"),
            "`runtime`: expected one of \"bundled\", \"external\", found `ours`"
        );
        assert!(error("spoc.deep=3").contains("`spoc.depth`"));
        assert!(error("spoc.depth").contains("KEY=VALUE"));
    }
}
