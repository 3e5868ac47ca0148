//! Where a kernel's loop finds a value: in a variable, in its delay line, or in memory.

use super::super::lanes::{LaneId, LaneOp, LaneType};
use super::body::KernelWriter;
use super::tap;
use super::timing::{DelayLine, SlideOffset};
use freia_graph::{Border, Load};

/// A delay line longer than this is a ring in memory, not a queue of variables.
const MOST_QUEUED: i32 = 4;

impl DelayLine {
    fn ring(self) -> Option<u32> {
        (self.vectors > MOST_QUEUED).then(|| self.vectors.unsigned_abs().next_power_of_two())
    }
}

impl KernelWriter<'_> {
    /// Where an iteration is for what runs so far ahead. It may be outside the row.
    pub(super) fn position(&self, ahead: i32) -> String {
        match ahead {
            0 => "x".to_owned(),
            _ => format!("x + {}", ahead * self.shape.step()),
        }
    }

    /// The same, kept within the row. What is loaded in place of pixels outside it is never used.
    fn column(&mut self, ahead: i32) -> String {
        if ahead == 0 && self.started {
            return "x".to_owned();
        }
        let position = self.position(ahead);
        let column = match ahead {
            0 => "fr_max(x, 0)".to_owned(),
            _ if ahead == self.timing.lead() => format!("fr_min({position}, last)"),
            _ => format!("fr_clamp({position}, 0, last)"),
        };
        self.once("ptrdiff_t", column)
    }

    pub(super) fn address(
        &self,
        row: i32,
        ty: LaneType,
        column: &str,
        dx: i32,
        part: i32,
    ) -> String {
        let size = ty.bits().div_ceil(8) as i32;
        let start = match size {
            1 => format!("r{row} + {column}"),
            _ => format!("r{row} + {size} * {column}"),
        };
        match dx * size + part * self.shape.bytes {
            0 => start,
            bytes @ ..0 => format!("{start} - {}", -bytes),
            bytes => format!("{start} + {bytes}"),
        }
    }

    fn load(&mut self, line: LaneId, (dx, dy): (i32, i32), pad: Border, ahead: i32) -> Vec<String> {
        let row = self.pointers.of_taps[&tap(line, dx, dy, pad)];
        let (ty, column) = (self.lanes[line].ty, self.column(ahead));
        let (dx, shift) = match ty {
            LaneType::Bit => (dx >> 3, dx & 7),
            _ => (dx, 0),
        };
        let parts = self.shape.parts(ty);
        let load = |part| {
            let address = self.address(row, ty, &column, dx, part);
            let expression = match shift {
                0 => format!("{}({address})", self.memory("load", ty)),
                _ => format!("{}({address}, {shift})", self.op("load_bits")),
            };
            self.once(&self.op("vector"), expression)
        };
        (0..parts).map(load).collect()
    }

    /// The address of one vector's pixels in a row that has this many samples for each.
    pub(super) fn interleaved_address(
        &self,
        row: i32,
        ty: LaneType,
        samples: usize,
        column: &str,
        part: i32,
    ) -> String {
        let offset = part * self.shape.bytes * samples as i32;
        format!("r{row} + {} * {column} + {offset}", samples * ty.bits() / 8)
    }

    fn channel(&mut self, line: LaneId, load: Load, ahead: i32) -> Vec<String> {
        let row = self.pointers.of_taps[&tap(line, 0, 0, Border::Replicate)];
        let (ty, mut column) = (self.lanes[line].ty, self.column(ahead));
        let (channel, channels, shift) =
            (load.channel, load.channels, u8::from(load.subsampled[0]));
        if self.shape.is_plain() && shift == 1 {
            column = format!("({column} & -2)");
        }
        let (size, parts) = (ty.bits() / 8, self.shape.parts(ty));
        let load = |part| {
            let address = self.interleaved_address(row, ty, channels >> shift, &column, part);
            let expression = match self.shape.is_plain() {
                true => format!(
                    "{}({address} + {})",
                    self.memory("load", ty),
                    size * channel
                ),
                false => format!("v_channel({address}, {size}, {channels}, {channel}, {shift})"),
            };
            self.once(&self.op("vector"), expression)
        };
        (0..parts).map(load).collect()
    }

    /// A value with its pixels in order.
    pub(super) fn operand(&mut self, at: LaneId, ahead: i32) -> Vec<String> {
        self.reordered(at, ahead, 0)
    }

    /// A value in the order in which `user` takes it.
    pub(super) fn operand_of(&mut self, user: LaneId, at: LaneId, ahead: i32) -> Vec<String> {
        self.reordered(at, ahead, self.disorder.of_operands(user))
    }

    /// Undoes the earliest widening first, whose halves are furthest apart.
    fn reordered(&mut self, at: LaneId, ahead: i32, wanted: u8) -> Vec<String> {
        let mut parts = self.as_held(at, ahead);
        for level in (wanted..self.disorder.of_result(at)).rev() {
            let (before, gap) = (parts.clone(), 1 << level);
            for (index, part) in parts.iter_mut().enumerate() {
                let (low, high) = (&before[index & !gap], &before[index | gap]);
                let half = index >> level & 1;
                *part = self.once("v_vector", format!("v_reorder({low}, {high}, {half})"));
            }
        }
        parts
    }

    /// Loads come as late as they can, which spares registers.
    fn as_held(&mut self, at: LaneId, ahead: i32) -> Vec<String> {
        let node = &self.lanes[at];
        match node.op {
            _ if !self.kernel.nodes.contains(&at) => {
                self.load(at, (0, 0), Border::Replicate, ahead)
            }
            LaneOp::Tap { dx, dy, pad } => self.load(node.args[0], (dx, dy), pad, ahead),
            LaneOp::Unpack => {
                let row = self.pointers.of_taps[&tap(node.args[0], 0, 0, Border::Replicate)];
                let column = self.column(ahead);
                let unpacked = format!("{}(r{row}, {column})", self.op("unpack"));
                vec![self.once(&self.op("vector"), unpacked)]
            }
            LaneOp::Channel(load) => self.channel(node.args[0], load, ahead),
            LaneOp::Splat(_) => self.values[&at].1.clone(),
            _ => self.at_offset(at, ahead, 0),
        }
    }

    /// Vector `index` of a value, from the first that this iteration computes.
    fn vector(&self, at: LaneId, index: i32) -> String {
        if let Ok(part) = usize::try_from(index) {
            return self.values[&at].1[part].clone();
        }
        let (name, parts) = (
            self.delay_line_name(at),
            self.shape.parts(self.lanes[at].ty),
        );
        match self.timing.delay_lines[&at].ring() {
            Some(size) => format!("{name}[(turn * {parts} - {}) & {}]", -index, size - 1),
            None => format!("{name}_{}", -index),
        }
    }

    fn delay_line_name(&self, at: LaneId) -> String {
        format!("delay{}", self.timing.delay_lines.range(..at).count())
    }

    fn at_offset(&mut self, at: LaneId, ahead: i32, offset: i32) -> Vec<String> {
        let (bytes, parts) = (self.shape.bytes, self.shape.parts(self.lanes[at].ty));
        let first = (ahead - self.values[&at].0) * parts + offset.div_euclid(bytes);
        let part = |index| match offset.rem_euclid(bytes) {
            0 => self.vector(at, index),
            shift => {
                let (low, high) = (self.vector(at, index), self.vector(at, index + 1));
                self.once("v_vector", format!("v_slide({low}, {high}, {shift})"))
            }
        };
        (first..first + parts).map(part).collect()
    }

    pub(super) fn slide(&mut self, at: LaneId, dx: i32, ahead: i32) -> Vec<String> {
        match self.shape.offset(self.lanes[at].ty, dx) {
            SlideOffset::Bytes(offset) => self.at_offset(at, ahead, offset),
            SlideOffset::Between(words, bits) => {
                let [low, high] = words.map(|offset| self.at_offset(at, ahead, offset).concat());
                vec![self.define(&format!("{}({low}, {high}, {bits})", self.op("slide_bits")))]
            }
        }
    }

    pub(super) fn declare_delay_lines(&mut self) {
        let vector = self.op("vector");
        for (&at, line) in &self.timing.delay_lines {
            let (name, pad) = (
                self.delay_line_name(at),
                self.splat(self.lanes[at].ty, line.pad),
            );
            if let Some(size) = line.ring() {
                self.line(&format!("{vector} {name}[{size}];"));
                self.line(&format!("for (int i = 0; i < {size}; i++)"));
                self.line(&format!("    {name}[i] = {pad};"));
            } else {
                let queue = (1..=line.vectors).map(|age| format!("{name}_{age} = {pad}"));
                self.line(&format!("{vector} {};", Vec::from_iter(queue).join(", ")));
            }
        }
        if self.has_rings() {
            self.line("size_t turn = 0;");
        }
    }

    fn has_rings(&self) -> bool {
        self.timing
            .delay_lines
            .values()
            .any(|line| line.ring().is_some())
    }

    /// Ends an iteration: what it computed enters the delay lines.
    pub(super) fn age_delay_lines(&mut self) {
        let mut moves = vec![];
        if self.has_rings() {
            self.line("turn++;");
        }
        for (&at, line) in &self.timing.delay_lines {
            let parts = self.shape.parts(self.lanes[at].ty);
            let changed = line.ring().map_or(line.vectors, |_| parts);
            moves
                .extend((-changed..0).map(|to| (self.vector(at, to), self.vector(at, to + parts))));
        }
        for (to, from) in moves {
            self.line(&format!("{to} = {from};"));
        }
    }
}
