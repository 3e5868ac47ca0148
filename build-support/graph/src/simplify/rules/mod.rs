//! The table of local rules. A new identity is a function, a row here and a shape in
//! `tests/rules.rs`.

mod algebra;
mod constants;
mod linear;
mod measures;
mod morphology;
mod normalise;
mod ranges;

use super::passes::SimplifyPass::{self, *};
use super::rewriter::Rewriter;
use crate::{Id, Node};

/// Takes a node whose operands are already simplified, and may return an equivalent that costs no
/// more.
type Apply = fn(&mut Rewriter, &Node) -> Option<Id>;

pub(super) struct Rule {
    pub name: &'static str,
    pub pass: SimplifyPass,
    pub apply: Apply,
}

const fn rule(pass: SimplifyPass, name: &'static str, apply: Apply) -> Rule {
    Rule { name, pass, apply }
}

/// The first that applies is taken, so rules that remove a node come before those that reshape it.
#[rustfmt::skip]
pub(super) const MAIN_RULES: &[Rule] = &[
    rule(Copies,     "copy",                   normalise::copy),
    rule(Copies,     "cast-round-trip",        ranges::cast_round_trip),
    rule(Constants,  "constant-image",         constants::constant_image),
    rule(Constants,  "flat-neighbourhood",     constants::flat_neighbourhood),
    rule(Constants,  "flat-measure",           constants::flat_measure),
    rule(Constants,  "flat-operand",           constants::flat_operand),
    rule(Algebra,    "neutral-constant",       algebra::neutral_constant),
    rule(Algebra,    "absorbing-constant",     algebra::absorbing_constant),
    rule(Algebra,    "same-operands",          algebra::same_operands),
    rule(Algebra,    "double-not",             algebra::double_not),
    rule(Algebra,    "absorption",             algebra::absorption),
    rule(Algebra,    "cancellation",           algebra::cancellation),
    rule(Constants,  "merged-constants",       constants::merged_constants),
    rule(Algebra,    "like-terms",             linear::like_terms),
    rule(Constants,  "merged-thresholds",      constants::merged_thresholds),
    rule(Morphology, "trivial-element",        morphology::trivial_element),
    rule(Morphology, "merged-steps",           morphology::merged_steps),
    rule(Morphology, "repeated-filter",        morphology::repeated_filter),
    rule(Morphology, "settled-reconstruction", morphology::settled_reconstruction),
    rule(Ranges,     "decided-value",          ranges::decided_value),
    rule(Ranges,     "needless-threshold",     ranges::needless_threshold),
    rule(Ranges,     "needless-replace",       ranges::needless_replace),
    rule(Ranges,     "ordered-operands",       ranges::ordered_operands),
    rule(Ranges,     "needless-mask",          ranges::needless_mask),
    rule(Ranges,     "self-division",          ranges::self_division),
    rule(Ranges,     "no-saturation",          ranges::no_saturation),
    rule(Normalise,  "constant-right",         normalise::constant_right),
    rule(Normalise,  "wrapped-constant",       normalise::wrapped_constant),
    rule(Normalise,  "negative-constant",      normalise::negative_constant),
    rule(Normalise,  "complement",             normalise::complement),
    rule(Normalise,  "threshold-bounds",       normalise::threshold_bounds),
    rule(Normalise,  "trimmed-kernel",         normalise::trimmed_kernel),
];

/// These are profitable only if the operand that they bypass has no other use. They start once the
/// others have reached a fixed point, because merging duplicates and sharing steps add uses.
#[rustfmt::skip]
pub(super) const LATE_RULES: &[Rule] = &[
    rule(Constants,  "merged-scalars",         constants::merged_scalars),
    rule(Algebra,    "duality",                algebra::duality),
    rule(Morphology, "composed-elements",      morphology::composed_elements),
    rule(Morphology, "united-elements",        morphology::united_elements),
    rule(Morphology, "factored-morphology",    morphology::factored_morphology),
    rule(Measures,   "measure-at-source",      measures::measure_at_source),
    rule(Measures,   "sum-of-differences",     measures::sum_of_differences),
];
