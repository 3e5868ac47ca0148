//! A crate's files, parsed, and which of their items are compiled.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Attribute, Expr, ExprLit, Item, ItemMod, Lit, Meta, Token};

use super::syntax::{lists, mentions};

/// How many modules may stand around a file. `#[path]` can make a cycle of them.
const MODULE_DEPTH: usize = 32;

/// syn recurses once for each bracket, so a file that nests deeper is not parsed.
const BRACKET_DEPTH: usize = 1000;

/// The options that Cargo tells a build script as they will be for the crate.
pub const KNOWN_OPTIONS: &str = "feature unix windows target_os target_family target_arch \
    target_vendor target_env target_endian target_pointer_width target_feature";

/// What holds for all crates of a package.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Those of `KNOWN_OPTIONS` that are set, as `name` or `name=value`.
    pub options: BTreeSet<String>,
    /// What the package calls the `freia` crate.
    pub runtime: String,
    pub dependencies: Vec<Dependency>,
}

/// A crate that the package's code can name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dependency {
    /// As a path starts with it.
    pub name: String,
    pub package: String,
    /// `None` if the build's lock file was not found, or does not say.
    pub release: Option<Release>,
    /// Its own dependencies, which it may export again.
    pub uses: Vec<Release>,
}

/// A package in a lock file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub package: String,
    pub version: String,
    /// It is the one on crates.io: nothing patches or replaces it.
    pub is_published: bool,
}

pub struct SourceFile {
    pub path: PathBuf,
    /// Without a byte order mark.
    pub text: String,
    /// The length of that mark, if it had one.
    pub skipped: usize,
    /// In the order of the text.
    pub tokens: Vec<Lexeme>,
    pub(super) syntax: syn::File,
    /// The file of each `mod name;` and `include!`, by where its name or argument starts.
    pub(super) modules: HashMap<usize, usize>,
}

/// A token, or one delimiter of a group.
pub struct Lexeme {
    pub range: Range<usize>,
    pub kind: LexemeKind,
}

pub enum LexemeKind {
    Open,
    Close,
    Word(String),
}

impl Config {
    /// Whether an item with these attributes is compiled, if that is known.
    pub(super) fn enables(&self, attributes: &[Attribute]) -> Option<bool> {
        let conditions = attributes.iter().map(|attribute| match &attribute.meta {
            Meta::List(list) if list.path.is_ident("cfg") => self.holds(&list.parse_args().ok()?),
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                (!mentions(list.tokens.clone(), "cfg")).then_some(true)
            }
            _ => Some(true),
        });
        all(conditions)
    }

    fn holds(&self, condition: &Meta) -> Option<bool> {
        let name = condition.path().get_ident()?.to_string();
        let option = match condition {
            Meta::Path(_) => name.clone(),
            Meta::NameValue(pair) => format!("{name}={}", string(&pair.value)?),
            Meta::List(list) => {
                let parts = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
                let parts = parts.ok()?.into_iter().map(|part| self.holds(&part));
                return match &*name {
                    "all" => all(parts),
                    "not" => all(parts).map(|holds| !holds),
                    "any" => all(parts.map(|part| part.map(|holds| !holds))).map(|none| !none),
                    _ => None,
                };
            }
        };
        let mut known = KNOWN_OPTIONS.split_whitespace();
        known
            .any(|it| it == name)
            .then(|| self.options.contains(&option))
    }

    /// The options that a file may test and that are not set, as a `cfg` spells them.
    pub(super) fn unset_among(&self, file: &SourceFile) -> BTreeSet<String> {
        struct Tested<'a>(&'a Config, BTreeSet<String>);
        impl Tested<'_> {
            fn condition(&mut self, condition: &Meta) {
                if let Meta::List(list) = condition {
                    let parts =
                        list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
                    return parts.iter().flatten().for_each(|it| self.condition(it));
                }
                if let (Some(false), Some(name)) =
                    (self.0.holds(condition), condition.path().get_ident())
                {
                    let value = condition
                        .require_name_value()
                        .ok()
                        .and_then(|it| string(&it.value));
                    self.1
                        .insert(value.map_or(name.to_string(), |it| format!("{name} = {it:?}")));
                }
            }
        }
        impl Visit<'_> for Tested<'_> {
            fn visit_attribute(&mut self, attribute: &Attribute) {
                if attribute.path().is_ident("cfg") {
                    self.condition(&attribute.meta);
                }
            }
        }
        let mut tested = Tested(self, BTreeSet::new());
        tested.visit_file(&file.syntax);
        tested.1
    }

    pub(super) fn pointer_bits(&self) -> u8 {
        let mut options = self.options.iter();
        let bits = options.find_map(|it| it.strip_prefix("target_pointer_width=")?.parse().ok());
        bits.unwrap_or(64)
    }
}

fn all(conditions: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let conditions = Vec::from_iter(conditions);
    match conditions.contains(&Some(false)) {
        true => Some(false),
        false => (!conditions.contains(&None)).then_some(true),
    }
}

fn string(value: &Expr) -> Option<String> {
    match value {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}

impl SourceFile {
    /// Returns `None` for text that is not Rust, which rustc will report.
    fn parse(path: &Path, saved: &str) -> Option<SourceFile> {
        let text = saved.strip_prefix('\u{feff}').unwrap_or(saved).to_owned();
        let stream: TokenStream = text.parse().ok()?;
        let mut tokens = Vec::new();
        flatten(stream.clone(), BRACKET_DEPTH, &mut tokens)?;
        Some(SourceFile {
            path: path.to_owned(),
            skipped: saved.len() - text.len(),
            text,
            tokens,
            syntax: syn::parse2(stream).ok()?,
            modules: HashMap::new(),
        })
    }

    /// The number of the file that an `include!` is sure to bring in.
    pub(super) fn included_by(&self, call: &syn::ItemMacro) -> Option<usize> {
        let arguments = call.mac.delimiter.span().join().byte_range();
        let included = self.modules.get(&arguments.start).copied();
        included.filter(|_| call.attrs.is_empty())
    }

    /// The line and the column of an offset, counted from 1 as rustc does.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..offset];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.split('\n').count(), 1 + line.chars().count())
    }

    /// The number of the first token that starts at `offset` or later.
    pub fn token_at(&self, offset: usize) -> usize {
        self.tokens
            .partition_point(|token| token.range.start < offset)
    }

    pub(super) fn has_attribute_at(&self, offset: usize) -> bool {
        self.text[offset..].starts_with('#')
    }

    pub fn has_word(&self, range: &Range<usize>, word: &str) -> bool {
        self.words(range).any(|it| it == word)
    }

    /// The tokens in a range of bytes, without brackets.
    pub fn words(&self, range: &Range<usize>) -> impl Iterator<Item = &str> + use<'_> {
        let tokens = &self.tokens[self.token_at(range.start)..self.token_at(range.end)];
        tokens.iter().filter_map(|token| match &token.kind {
            LexemeKind::Word(word) => Some(word.as_str()),
            _ => None,
        })
    }
}

fn flatten(stream: TokenStream, depth: usize, list: &mut Vec<Lexeme>) -> Option<()> {
    for token in stream {
        let Range { start, end } = token.span().byte_range();
        let lexeme = |range, kind| Lexeme { range, kind };
        match token {
            TokenTree::Group(group) => {
                list.push(lexeme(start..start + 1, LexemeKind::Open));
                flatten(group.stream(), depth.checked_sub(1)?, list)?;
                list.push(lexeme(end - 1..end, LexemeKind::Close));
            }
            _ => list.push(lexeme(start..end, LexemeKind::Word(token.to_string()))),
        }
    }
    Some(())
}

/// The files of the crate that starts at `root`, which comes first. One that cannot be read or
/// parsed is left out, and so nothing in it is known.
pub fn load(root: &Path, read: &mut dyn FnMut(&Path) -> Option<String>) -> Vec<SourceFile> {
    let mut loader = Loader {
        files: Vec::new(),
        read,
        ancestors: Vec::new(),
    };
    loader.file(root, true);
    loader.files
}

struct Loader<'a> {
    files: Vec<SourceFile>,
    read: &'a mut dyn FnMut(&Path) -> Option<String>,
    ancestors: Vec<PathBuf>,
}

impl Loader<'_> {
    /// `owns_folder` is set if its modules lie beside it, as those of a `mod.rs` do.
    fn file(&mut self, path: &Path, owns_folder: bool) -> Option<usize> {
        if self.ancestors.len() > MODULE_DEPTH || self.ancestors.iter().any(|it| it == path) {
            return None;
        }
        let file = SourceFile::parse(path, &(self.read)(path)?)?;
        let beside = path.parent()?;
        let below = if owns_folder {
            beside.to_owned()
        } else {
            path.with_extension("")
        };
        let mut wanted = Vec::new();
        declared_modules(&file.syntax.items, beside, &below, &mut wanted);
        let mut included = Included(beside, &mut wanted);
        included.visit_file(&file.syntax);
        let number = self.files.len();
        self.files.push(file);
        self.ancestors.push(path.to_owned());
        for (at, candidates) in wanted {
            let found = candidates
                .iter()
                .find_map(|(path, owns)| self.file(path, *owns));
            self.files[number]
                .modules
                .extend(found.map(|file| (at, file)));
        }
        self.ancestors.pop();
        Some(number)
    }
}

/// The files that a `mod` may mean, each with whether its own modules lie beside it.
type Candidates = Vec<(PathBuf, bool)>;

/// Collects the files that `include!` brings in among items. They lie beside the one that names them.
struct Included<'a>(&'a Path, &'a mut Vec<(usize, Candidates)>);

impl Visit<'_> for Included<'_> {
    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        if item.mac.path.is_ident("include")
            && let Ok(name) = item.mac.parse_body::<syn::LitStr>()
        {
            let at = item.mac.delimiter.span().join().byte_range().start;
            self.1.push((at, vec![(self.0.join(name.value()), true)]));
        }
    }
}

/// A `#[path]` starts from `beside`, and a module's name from `below`.
fn declared_modules(
    items: &[Item],
    beside: &Path,
    below: &Path,
    wanted: &mut Vec<(usize, Candidates)>,
) {
    for item in items {
        let Item::Mod(ItemMod {
            attrs,
            ident,
            content,
            ..
        }) = item
        else {
            continue;
        };
        // A `cfg_attr` may choose its file.
        if attrs.iter().any(|it| lists(it, "path")) {
            continue;
        }
        let given = attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("path"));
        let given = given.and_then(|it| string(&it.meta.require_name_value().ok()?.value));
        let given = given.map(|path| beside.join(path));
        let named = below.join(ident.to_string().trim_start_matches("r#"));
        let candidates = match (content, given) {
            (Some((_, items)), given) => {
                let folder = given.unwrap_or(named);
                declared_modules(items, &folder, &folder, wanted);
                continue;
            }
            (None, Some(path)) => vec![(path, true)],
            (None, None) => vec![
                (named.with_extension("rs"), false),
                (named.join("mod.rs"), true),
            ],
        };
        wanted.push((ident.span().byte_range().start, candidates));
    }
}
