//! A region prints only after its helper has run. A print that fails panics, and the program may
//! survive that, so it must not be able to tell that the helper ran first.

use super::spelling::SegmentContext;
use crate::frontend::rust::{OVERFLOW, SiteKind};
use crate::region::place::{Place, Root};
use crate::region::{FusedWork, Reason, Refusal};
use freia_graph::Op;

/// Refuses a version in which a failed print would reveal that order.
pub(super) fn check_prints(context: &SegmentContext, work: &FusedWork) -> Result<(), Refusal> {
    let SegmentContext { lowered, span, .. } = *context;
    // Nothing can see such a place after a panic, which drops it.
    let is_private = |place: &Place| match place.root {
        Root::Variable(OVERFLOW) => true,
        Root::Variable(var) => {
            let local = &lowered.locals[var.0];
            place.path.is_empty() && !local.captured && local.part_of.is_none()
        }
        _ => !place.is_external(),
    };
    let images = work.images.iter().zip(&work.helper.written);
    let mut written = (images.filter(|it| *it.1).map(|it| it.0))
        .chain(work.stores.iter().map(|store| &store.place));
    let mut graphs = work.helper.variants.iter().map(|it| &it.graph);
    // The panic would poison a lock that the statements have released.
    let mut may_hold_lock = lowered.sites.range(..span.start).filter(|(_, site)| {
        matches!(site.kind, SiteKind::Hoisted { var, .. }
            if lowered.locals[var.0].is_view && lowered.uses_in(span).any(|it| it.path.var == var))
    });
    let what = match () {
        _ if work.prints.is_empty() => return Ok(()),
        _ if !written.all(is_private) => "a print that may fail beside a write",
        _ if graphs.any(|it| it.ids().any(|id| matches!(it[id].op, Op::Loop(_)))) => {
            "a print beside a loop that may never end"
        }
        _ if may_hold_lock.next().is_some() => "a print after a temporary that may be a guard",
        _ => return Ok(()),
    };
    let last = lowered.prints.iter().rfind(|it| span.contains(**it));
    Err(Reason::Opaque(what).at(last.copied().unwrap_or(span)))
}
