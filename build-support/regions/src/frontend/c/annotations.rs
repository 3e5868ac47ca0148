//! Pragmas, attributes and assembly labels. They are read from the text, since libclang drops those
//! that it does not know. One that is not listed here may do anything.

use std::collections::HashMap;
use std::ops::Range;

use super::dialect::Meaning;
use super::text::{CText, is_in_word, names, words};

/// What an annotation does to the code that it is on, from the mildest to the most restrictive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AnnotationEffect {
    None,
    /// Floating point may be rounded otherwise than as written.
    LooseReals,
    /// It applies to the next loop, so nothing may be inserted between the two.
    LoopHint,
    /// The statement that follows may run many times, later, or on copies of its variables.
    Parallel,
    /// The linker may replace the definition, or code that we do not see may use the name.
    Rebinds,
    /// Code runs when the variable goes out of scope.
    Cleanup,
    ReturnsTwice,
    /// The name may be rebound, or have a null address.
    Weak,
    Unknown,
}

/// Pragmas by their first words. The first match decides.
const PRAGMAS: &[(AnnotationEffect, &str)] = &[
    (
        AnnotationEffect::None,
        "once, message, warning, comment, region, endregion, mark, pack, ms_struct, push_macro, \
         pop_macro, diag_suppress, diag_default, riscv intrinsic, GCC diagnostic, GCC warning, \
         GCC system_header, GCC visibility, GCC poison, GCC dependency, GCC push_options, \
         GCC pop_options, GCC reset_options, GCC aarch64, GCC arm, clang diagnostic, \
         clang system_header, clang assume_nonnull, clang deprecated, clang final, clang riscv, \
         clang restrict_expansion, clang optimize, clang attribute",
    ),
    (
        AnnotationEffect::LooseReals,
        "STDC, float_control, fenv_access, clang fp",
    ),
    (
        AnnotationEffect::LoopHint,
        "GCC unroll, GCC ivdep, GCC novector, clang loop, unroll, nounroll, unroll_and_jam, \
         nounroll_and_jam",
    ),
    (
        AnnotationEffect::Unknown,
        "omp declare variant, omp begin declare variant",
    ),
    (AnnotationEffect::Parallel, "omp, acc"),
    (AnnotationEffect::Rebinds, "redefine_extname"),
    (AnnotationEffect::Weak, "weak"),
];

/// Attributes, without underscores around them. One that changes a type needs no entry for that:
/// the static checks would find the difference.
const ATTRIBUTES: &[(AnnotationEffect, &str)] = &[
    (
        AnnotationEffect::None,
        "abi_tag carries_dependency exclude_from_explicit_instantiation no_unique_address \
         access align_value aligned alloc_align alloc_size always_inline artificial assume_aligned \
         availability cdecl cold const counted_by deprecated designated_init \
         diagnose_if enable_if enum_extensibility error ext_vector_type fallthrough fastcall fd_arg \
         fd_arg_read fd_arg_write flag_enum flatten force_align_arg_pointer format format_arg \
         gcc_struct gnu_inline hot leaf likely long_call malloc may_alias maybe_unused minsize \
         min_vector_width mode ms_abi ms_struct musttail neon_polyvector_type neon_vector_type \
         no_address_safety_analysis no_icf no_instrument_function no_profile_instrument_function \
         no_reorder no_sanitize no_sanitize_address no_sanitize_memory no_sanitize_thread \
         no_sanitize_undefined no_split_stack no_stack_protector nocf_check noclone nodebug \
         nodiscard noescape noinline noipa nonnull nonstring noplt noreturn Noreturn nothrow \
         null_terminated_string_arg optnone packed pass_dynamic_object_size pass_object_size pcs \
         pure regparm reproducible returns_nonnull sentinel short_call simd stack_protect stdcall \
         sysv_abi target_clones tls_model transparent_union unavailable uninitialized unlikely \
         unsequenced unused vector_size visibility warn_unused_result warning zero_call_used_regs",
    ),
    (
        AnnotationEffect::Rebinds,
        "alias common constructor copy destructor externally_visible ifunc nocommon noinit \
         overloadable persistent retain section selectany symver used",
    ),
    (AnnotationEffect::Cleanup, "cleanup"),
    (AnnotationEffect::ReturnsTwice, "returns_twice"),
    (AnnotationEffect::Weak, "weak weakref weak_import"),
];

/// The annotations of one file that have an effect.
#[derive(Default)]
pub(super) struct Annotations {
    pragmas: Vec<(Range<usize>, AnnotationEffect)>,
    attributes: Vec<(Range<usize>, AnnotationEffect)>,
    /// The effect on each word of an annotated declaration, which includes the names that it declares.
    by_name: HashMap<String, AnnotationEffect>,
    pub has_loose_reals: bool,
}

impl Annotations {
    pub fn new(text: &CText) -> Self {
        let mut found = Annotations::default();
        for range in &text.pragmas {
            let pragma = &text.parsed[range.clone()];
            // `#pragma clang attribute` puts its attributes on all that follows.
            let spread = attributes(pragma, pragma).map(|(_, effect)| match effect {
                AnnotationEffect::None | AnnotationEffect::LooseReals => effect,
                _ => AnnotationEffect::Unknown,
            });
            let effect = spread.fold(of_pragma(pragma), AnnotationEffect::max);
            if found.record(effect, pragma) {
                found.pragmas.push((range.clone(), effect));
            }
        }
        for (range, effect) in attributes(&text.unquoted, &text.parsed) {
            let start = text.unquoted[..range.start].rfind([';', '{', '}']);
            let end = text.unquoted[range.end..].find([';', '{', '=']);
            let declaration = start.map_or(0, |at| at + 1)..range.end + end.unwrap_or(0);
            if found.record(effect, text.code(declaration)) {
                found.attributes.push((range, effect));
            }
        }
        found
    }

    /// Notes an annotation's effect on the names in `code`. Returns whether it also affects the code
    /// at its position.
    fn record(&mut self, effect: AnnotationEffect, code: &str) -> bool {
        self.has_loose_reals |= effect == AnnotationEffect::LooseReals;
        if effect >= AnnotationEffect::Rebinds {
            for name in names(code) {
                let known = self.by_name.entry(name).or_insert(effect);
                *known = effect.max(*known);
            }
        }
        effect > AnnotationEffect::LooseReals
    }

    /// The strongest effect that any declaration of a name may have.
    pub fn on_name(&self, name: &str) -> AnnotationEffect {
        self.by_name
            .get(name)
            .copied()
            .unwrap_or(AnnotationEffect::None)
    }

    pub fn pragmas(&self, within: Range<usize>) -> &[(Range<usize>, AnnotationEffect)] {
        starting_within(&self.pragmas, within)
    }

    pub fn attributes(&self, within: Range<usize>) -> &[(Range<usize>, AnnotationEffect)] {
        starting_within(&self.attributes, within)
    }
}

fn starting_within<T>(all: &[(Range<usize>, T)], within: Range<usize>) -> &[(Range<usize>, T)] {
    let before = |end: usize| all.partition_point(|(range, _)| range.start < end);
    &all[before(within.start)..before(within.end.max(within.start))]
}

fn of_pragma(pragma: &str) -> AnnotationEffect {
    let first = Vec::from_iter(words(pragma).take(4));
    let starts = |listed: &str| first.starts_with(&Vec::from_iter(words(listed)));
    match first[..] {
        [] => AnnotationEffect::None,
        ["GCC", name @ ("optimize" | "target"), ..] => {
            of_attribute(name, pragma.split_once(name).unwrap_or_default().1)
        }
        _ => PRAGMAS
            .iter()
            .find(|(_, listed)| listed.split(',').any(starts))
            .map_or(AnnotationEffect::Unknown, |&(effect, _)| effect),
    }
}

fn of_attribute(name: &str, arguments: &str) -> AnnotationEffect {
    match name {
        "target" if arguments.contains("fpmath") => AnnotationEffect::LooseReals,
        "target" => AnnotationEffect::None,
        "optimize" => {
            let options = arguments.split(|c: char| c.is_whitespace() || "(\",)".contains(c));
            options
                .map(of_option)
                .fold(AnnotationEffect::None, AnnotationEffect::max)
        }
        _ => ATTRIBUTES
            .iter()
            .find(|(_, listed)| listed.split(' ').any(|it| it == name))
            .map_or(AnnotationEffect::Unknown, |&(effect, _)| effect),
    }
}

/// The effect of an argument of `optimize`, which is that of the flag of the same name.
fn of_option(option: &str) -> AnnotationEffect {
    let flag = match option.chars().next() {
        None | Some('0'..='9') => return AnnotationEffect::None,
        Some('-') => option.to_owned(),
        Some('O') => format!("-{option}"),
        Some(_) => format!("-f{option}"),
    };
    match Meaning::of(&flag) {
        Meaning::Unchanged | Meaning::Types => AnnotationEffect::None,
        Meaning::LooseReals => AnnotationEffect::LooseReals,
        _ => AnnotationEffect::Unknown,
    }
}

/// Each list of attributes and each piece of assembly, with its strongest effect. `whole` is the
/// same text with its literals.
fn attributes(
    unquoted: &str,
    whole: &str,
) -> impl Iterator<Item = (Range<usize>, AnnotationEffect)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let start = next + unquoted[next..].find(|c| c == '[' || is_in_word(c))?;
            let rest = &unquoted[start..];
            let word = &rest[..rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())];
            next = start + word.len().max(1);
            let depth = match word {
                "__attribute__" | "__attribute" => 2,
                "__declspec" => 1,
                "" if rest[1..].trim_start().starts_with('[') => 2,
                "asm" | "__asm" | "__asm__" => {
                    return Some((start..next, AnnotationEffect::Rebinds));
                }
                _ => continue,
            };
            let (length, effect) = list(rest, &whole[start..], depth);
            next = start + length;
            return Some((start..next, effect));
        }
    })
}

/// The length and the strongest effect of a list whose attributes stand `depth` brackets deep.
fn list(unquoted: &str, whole: &str, depth: usize) -> (usize, AnnotationEffect) {
    let (mut open, mut start, mut strongest) = (0, 0, AnnotationEffect::None);
    for (at, c) in unquoted.char_indices() {
        if open == depth && matches!(c, ',' | ')' | ']') {
            let attribute = &whole[start..at];
            let (name, arguments) = attribute.split_once('(').unwrap_or((attribute, ""));
            // The last word, since a vendor's name may stand before it, as in `gnu::cold`.
            let name = words(name).last().map(|name| name.trim_matches('_'));
            strongest = strongest
                .max(name.map_or(AnnotationEffect::None, |it| of_attribute(it, arguments)));
            start = at + 1;
        }
        match c {
            '(' | '[' if open < depth => (open, start) = (open + 1, at + 1),
            '(' | '[' => open += 1,
            ')' | ']' if open <= 1 => return (at + 1, strongest),
            ')' | ']' => open -= 1,
            _ => {}
        }
    }
    (unquoted.len(), AnnotationEffect::Unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gets_the_strongest_effect_of_its_declarations() {
        let text = CText::new(
            br#"
            int plain(void) __attribute__((__nonnull__ (1, 2), , format(printf, 1, 2)));
            const char *quoted = "__attribute__((odd))"; int indexed = a[b[0]];
            [[gnu::cold, gnu::weak]] void hook(void);
            __attribute__((optimize("O3", "no-tree-vectorize"))) void fast(void) { int inner; }
            __attribute__((optimize("trapv"))) void strict(void);
            extern int second __attribute__((alias("first")));
            int renamed(void) __asm__("x;y");
            #pragma weak caf\U000000e9
            "#,
        );
        let found = Annotations::new(&text);
        for (names, effect) in [
            ("plain quoted indexed fast inner", AnnotationEffect::None),
            ("first second renamed", AnnotationEffect::Rebinds),
            ("hook café", AnnotationEffect::Weak),
            ("strict", AnnotationEffect::Unknown),
        ] {
            words(names).for_each(|name| assert_eq!(found.on_name(name), effect, "{name}"));
        }
    }
}
