//! The new body of a function that calls the `opencv` crate: its own tokens, with text around some.

use std::cmp::Reverse;
use std::ops::Range;

use super::body::{BodyTokens, NewBody};
use crate::frontend::rust::FunctionSource;
use crate::frontend::rust::opencv::Wrap;
use crate::frontend::rust::source::SourceFile;

/// `body` is the bytes of the old one. Of two wraps around the same text, the later is the outer.
pub fn wrapped_body(
    file: &SourceFile,
    body: Range<usize>,
    wraps: &[Wrap],
    unset_options: &str,
) -> NewBody {
    let (line, column) = file.position(body.start);
    let source = FunctionSource {
        body,
        ..FunctionSource::default()
    };
    let tokens = BodyTokens::new(file, &source);
    // Before each token, wraps close from the inside out, and then others open from the outside in.
    let (mut openings, mut closings) = (Vec::new(), Vec::new());
    for (number, wrap) in wraps.iter().enumerate() {
        let [start, end] = [wrap.range.start, wrap.range.end].map(|it| file.token_at(it));
        // With the span of the user's first token, a panic names the same place.
        let (before, after) = match wrap.is_call {
            true => (
                format!("{}[{}", tokens.span_of(start), wrap.before),
                format!("{}]", wrap.after),
            ),
            false => (wrap.before.clone(), wrap.after.clone()),
        };
        openings.push((start, Reverse((end, number)), before));
        closings.push((end, Reverse(start), number, after));
    }
    openings.sort();
    closings.sort();
    let (mut openings, mut closings) = (
        openings.into_iter().peekable(),
        closings.into_iter().peekable(),
    );
    let mut parts = Vec::new();
    for at in tokens.all().start..=tokens.all().end {
        parts.extend(std::iter::from_fn(|| closings.next_if(|it| it.0 == at)).map(|it| it.3));
        parts.extend(std::iter::from_fn(|| openings.next_if(|it| it.0 == at)).map(|it| it.2));
        parts.extend(tokens.all().contains(&at).then(|| tokens.spelt(at)));
    }
    NewBody {
        position: format!("{line}:{column}"),
        words: tokens.words(),
        text: parts.join(" "),
        unset_options: unset_options.to_owned(),
    }
}
