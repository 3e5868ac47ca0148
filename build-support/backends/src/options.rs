//! The settings that reach a target: one table, for the manifest and the environment alike.

use std::collections::BTreeMap;

/// What a setting may be.
#[derive(Clone, Copy)]
pub enum Kind {
    /// From the first to the second, both included.
    Number(u32, u32),
    Flag,
    Text,
    Choice(&'static [&'static str]),
}

/// Each key with its kind and its default. `a.b` is `b` in the table `[package.metadata.freia.a]`.
#[rustfmt::skip]
const SETTINGS: &[(&str, Kind, &str)] = &[
    ("runtime",             Kind::Choice(&["bundled", "external"]), "bundled"),
    ("trust-library",       Kind::Flag,                             "false"),
    ("call-per-operation",  Kind::Flag,                             "false"),
    ("opencl.device",       Kind::Text,                             ""),
    ("spoc.depth",          Kind::Number(1, 32),                    "8"),
    ("mppa.slots",          Kind::Number(2, 254),                   "4"),
    ("sigmac.cores",        Kind::Number(2, 256),                   "256"),
    ("terapix.cuts",        Kind::Choice(&["none", "compute", "enumerate"]), "enumerate"),
    ("terapix.pes",         Kind::Number(4, 4096),                  "128"),
    ("terapix.memory",      Kind::Number(16, 65536),                "1024"),
    ("terapix.gram-width",  Kind::Number(3, 1024),                  "64"),
    ("terapix.gram-height", Kind::Number(3, 1024),                  "32"),
    ("terapix.dma-cycles",  Kind::Number(0, 65536),                 "24"),
    ("terapix.full-duplex", Kind::Flag,                             "false"),
];

/// The settings that were given, each checked against the table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options(BTreeMap<&'static str, String>);

impl Kind {
    pub fn describe(self) -> String {
        match self {
            Kind::Number(least, most) => format!("a whole number from {least} to {most}"),
            Kind::Text => "a string".to_owned(),
            Kind::Flag => "true or false".to_owned(),
            Kind::Choice(choices) => format!("one of \"{}\"", choices.join("\", \"")),
        }
    }

    fn allows(self, value: &str) -> bool {
        match self {
            Kind::Number(least, most) => value.parse().is_ok_and(|it| (least..=most).contains(&it)),
            Kind::Text => true,
            Kind::Flag => value.parse::<bool>().is_ok(),
            Kind::Choice(choices) => choices.contains(&value),
        }
    }
}

fn row(key: &str) -> Option<(&'static str, Kind, &'static str)> {
    SETTINGS.iter().copied().find(|&(name, ..)| name == key)
}

impl Options {
    pub const DEFAULT: Options = Options(BTreeMap::new());

    pub fn keys() -> impl Iterator<Item = &'static str> {
        SETTINGS.iter().map(|&(key, ..)| key)
    }

    pub fn kind(key: &str) -> Option<Kind> {
        row(key).map(|(_, kind, _)| kind)
    }

    /// The error does not name the key.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let Some((key, kind, _)) = row(key) else {
            let keys = Vec::from_iter(Self::keys()).join("`, `");
            let hint = freia_graph::suggest::hint(key, Self::keys());
            return Err(format!("unknown setting{hint} the settings are `{keys}`"));
        };
        if !kind.allows(value) {
            return Err(format!("expected {}, found `{value}`", kind.describe()));
        }
        self.0.insert(key, value.to_owned());
        Ok(())
    }

    /// Sets each `KEY=VALUE` of a list with commas between.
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

    pub fn given(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(&key, value)| (key, value.as_str()))
    }

    /// The value of a key of the table, or its default.
    pub fn text(&self, key: &str) -> &str {
        let (key, _, default) = row(key).expect("the key is in the table");
        self.0.get(key).map_or(default, String::as_str)
    }

    pub fn number(&self, key: &str) -> usize {
        self.text(key).parse().expect("the setting is a number")
    }

    pub fn flag(&self, key: &str) -> bool {
        self.text(key) == "true"
    }

    /// Whether helpers are built for a board's own headers and library.
    pub fn is_external(&self) -> bool {
        self.text("runtime") == "external"
    }
}

#[test]
fn every_default_is_allowed_and_a_bad_value_is_named() {
    for &(key, _, default) in SETTINGS {
        assert_eq!(Options::default().set(key, default), Ok(()), "{key}");
    }
    let mut options = Options::default();
    options
        .set_all(" spoc.depth = 3, runtime=\"external\",")
        .unwrap();
    assert_eq!(
        (options.number("spoc.depth"), options.is_external()),
        (3, true)
    );
    assert_eq!(
        options.set_all("spoc.depth=33").unwrap_err(),
        "`spoc.depth`: expected a whole number from 1 to 32, found `33`"
    );
    assert!(
        options
            .set_all("spoc.deep=3")
            .unwrap_err()
            .contains("`spoc.depth`")
    );
    assert!(
        options
            .set_all("spoc.depth")
            .unwrap_err()
            .contains("KEY=VALUE")
    );
}
