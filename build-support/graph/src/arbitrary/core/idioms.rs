//! Runs of operations that back ends lower as a whole, and that chance would seldom put together.

use super::{CoreBuilder, Random};
use crate::*;

impl CoreBuilder<'_> {
    fn with(&mut self, prim: Prim, plane: Id, constant: i128) -> Id {
        let constant = self.number(constant);
        self.add(Op::Map(prim), &[plane, constant], self.depth(plane))
    }

    fn rounded(&mut self, sum: Id) {
        let (bits, any) = (
            self.random.pick(&[1, 4, 8, 14, 14, 15, 16, 16, 20]),
            self.random.between(-70000, 70000),
        );
        let offset = self.random.pick(&[1 << (bits - 1), any]);
        let raised = self.with(Prim::Add, sum, offset);
        self.with(Prim::Shr, raised, bits);
    }

    /// A weighted sum of planes, as in a conversion of colours.
    pub(super) fn fixed_point(&mut self, plane: Id) {
        let most = self.random.pick(&[3, 130, 12000, 40000]);
        let (least, mut sum) = (self.random.pick(&[0, -most]), None);
        for at in 0..1 + self.random.below(4) {
            let depth = self
                .random
                .pick(&[Depth::U8, Depth::U8, Depth::U8, Depth::I16]);
            let narrow = if at == 0 {
                self.converted(plane, depth)
            } else {
                self.plane_of(depth)
            };
            let wide = self.add(Op::Map(Prim::Convert), &[narrow], Depth::I32);
            let any = self.random.between(least, most);
            let weight = self.random.pick(&[any, any, any, 1, 1 << 14]);
            let term = self.with(Prim::Mul, wide, weight);
            let op = Op::Map(self.random.pick(&[Prim::Add, Prim::Add, Prim::Sub]));
            sum = Some(sum.map_or(term, |sum| self.add(op, &[sum, term], Depth::I32)));
        }
        self.rounded(sum.expect("there is a term"));
    }

    /// A sum of a window of narrow pixels, then divided, as in a blur.
    pub(super) fn fixed_point_window(&mut self, plane: Id) {
        let depth = self
            .random
            .pick(&[Depth::U8, Depth::U8, Depth::I16, Depth::U16]);
        let narrow = self.converted(plane, depth);
        let sum = self.window_among(narrow, &[Combine::Sum]);
        if self.depth(sum) == Depth::I32 {
            return self.rounded(sum);
        }
        let divisor = self.unknown();
        self.add(Op::Map(Prim::Div), &[sum, divisor], self.depth(sum));
    }

    fn load_channel(&mut self, image: usize, channel: usize, channels: usize, depth: Depth) -> Id {
        let load = Load {
            channel,
            channels,
            ..Load::whole(image)
        };
        self.add(Op::Load(load), &[], depth)
    }

    fn bytes_of_image(&mut self, channels: usize) -> Vec<Id> {
        let image = self.new_parameter();
        let load = |channel| self.load_channel(image, channel, channels, Depth::U8);
        (0..channels).map(load).collect()
    }

    /// A whole graph that takes colours to grey, and paints under a mask of that.
    pub(super) fn colour(mut self) -> Graph {
        let count = self.random.pick(&[3, 3, 4]);
        let mut channels = self.bytes_of_image(count);
        if self.random.one_in(2) {
            let op =
                Op::Map(
                    self.random
                        .pick(&[Prim::AbsDiff, Prim::SubSat, Prim::Max, Prim::And]),
                );
            let others = match self.random.one_in(3) {
                true => vec![self.unknown(); count],
                false => self.bytes_of_image(count),
            };
            channels = (channels
                .iter()
                .zip(others)
                .map(|(&own, other)| self.add(op, &[own, other], Depth::U8)))
            .collect();
        }
        let (mut weights, bits) = self
            .random
            .pick(&[([3735, 19235, 9798], 15), ([1868, 9617, 4899], 14)]);
        weights.rotate_left(self.random.below(3));
        let mut sum = self.number(1 << (bits - 1));
        for (&channel, weight) in channels.iter().zip(weights) {
            let wide = self.converted(channel, Depth::I32);
            let term = self.with(Prim::Mul, wide, weight);
            sum = self.add(Op::Map(Prim::Add), &[term, sum], Depth::I32);
        }
        let grey = self.with(Prim::Shr, sum, bits);
        let (grey, level) = (self.converted(grey, Depth::U8), self.number(128));
        let is_bright = self.add(Op::Map(Prim::Gt), &[grey, level], Depth::Bool);
        let (keeps_bright, copies) = (self.random.one_in(2), self.random.one_in(4));
        let others = self.bytes_of_image(count);
        let painted = Vec::from_iter(channels.iter().zip(others).map(|(&own, other)| {
            let paints = [self.number(0), self.number(255), self.unknown()];
            let paint = if copies {
                other
            } else {
                self.random.pick(&paints)
            };
            let [yes, no] = if keeps_bright {
                [own, paint]
            } else {
                [paint, own]
            };
            self.add(Op::Map(Prim::Select), &[is_bright, yes, no], Depth::U8)
        }));
        let colours = self
            .graph
            .add(Op::Interleave, &painted, self.graph[grey].ty, None);
        for value in [grey, colours] {
            let image = self.new_parameter();
            self.graph.stores.push(Store { image, value });
        }
        self.verified()
    }

    /// A whole graph that does the same to each channel of an image.
    pub(super) fn channels_alike(mut self, size: usize) -> Graph {
        let (image, channels) = (self.new_parameter(), self.random.pick(&[2, 3, 3, 4]));
        let depth = self
            .random
            .pick(&[Depth::U8, Depth::U8, Depth::I16, Depth::F32]);
        let (seed, parameters) = (self.random.below(1 << 30) as u64, self.parameters);
        let results = Vec::from_iter((0..channels).map(|channel| {
            (*self.random, self.parameters) = (Random::new(seed), parameters);
            self.planes.clear();
            self.load_channel(image, channel, channels, depth);
            (0..size.min(3)).for_each(|_| self.operation());
            let last = *self.planes.last().expect("one is loaded");
            self.converted(last, self.depth(last).max(Depth::U8))
        }));
        let value = self
            .graph
            .add(Op::Interleave, &results, self.graph[results[0]].ty, None);
        let image = self.new_parameter();
        self.graph.stores.push(Store { image, value });
        self.verified()
    }

    /// An extreme or a median, before a comparison or of a mask.
    pub(super) fn window_and_comparison(&mut self, mut plane: Id) {
        let is_of_mask = self.random.one_in(2);
        if is_of_mask {
            let condition = self.converted(plane, Depth::Bool);
            let values = self.random.pick(&[[255, 0], [0, 255], [1, 7]]);
            let [yes, no] = values.map(|it| self.number(it));
            plane = self.add(Op::Map(Prim::Select), &[condition, yes, no], Depth::U8);
        }
        let extremes = [Morph::Erode, Morph::Dilate].map(Combine::Extreme);
        let window = self.window_among(plane, &[extremes[0], extremes[1], Combine::Median]);
        if !is_of_mask {
            self.converted(window, Depth::Bool);
        }
    }
}
