// The benchmark's pipelines, which the harness appends. Each fuses whole.

use crate::Scene;

pub struct State {
    previous: GrayImage,
    out: GrayImage,
    radius: u8,
}

type Pipeline = fn(&RgbImage, &mut State) -> u64;

// helpers: 5
pub fn all(it: &mut Scene) -> Vec<(u64, GrayImage, GrayImage)> {
    let mut state = State { previous: it.other.clone(), out: it.grey.clone(), radius: it.radius.min(20) };
    let run = |(_, pipeline): &(&str, Pipeline)| {
        (pipeline(&it.rgb, &mut state), state.previous.clone(), state.out.clone())
    };
    ALL.iter().map(run).collect()
}
