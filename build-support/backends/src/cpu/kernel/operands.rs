//! Where a kernel's loop finds a value: in a variable, or in memory.

use super::super::lanes::{LaneId, LaneOp, LaneType};
use super::PLAIN_LANES;
use super::body::KernelWriter;
use super::ports::Place;
use freia_graph::{Border, Load};

/// The variable that points to a row.
pub(super) fn pointer((port, row): Place) -> String {
    format!("r{port}_{row}")
}

impl KernelWriter<'_> {
    /// The pixel that a statement is for, or the first of its vector.
    fn column(&self) -> &'static str {
        if self.shape.is_scalar() {
            "(x + lane)"
        } else {
            "x"
        }
    }

    /// So many bytes on from this iteration's pixels, in a row that has `size` bytes for each.
    pub(super) fn address(&self, row: Place, size: i32, bytes: i32) -> String {
        let start = match size {
            1 => format!("{} + {}", pointer(row), self.column()),
            _ => format!("{} + {size} * {}", pointer(row), self.column()),
        };
        match bytes {
            0 => start,
            ..0 => format!("{start} - {}", -bytes),
            _ => format!("{start} + {bytes}"),
        }
    }

    /// The vector that starts so many bytes on.
    pub(super) fn load_at(&mut self, row: Place, ty: LaneType, bytes: i32) -> String {
        let address = self.address(row, ty.bytes(), bytes);
        self.define(ty, format!("{}({address})", self.memory("load", ty)))
    }

    pub(super) fn load(&mut self, line: LaneId, (dx, dy): (i32, i32), pad: Border) -> Vec<String> {
        let (row, ty) = (self.tap_row(line, (dx, dy), pad), self.lanes[line].ty);
        let parts = self.shape_parts(ty);
        let load = |part| match (ty, dx & 7) {
            (LaneType::Bit, 0) => self.load_at(row, ty, dx >> 3),
            (LaneType::Bit, shift) => {
                let address = self.address(row, 1, dx >> 3);
                self.define(ty, format!("{}({address}, {shift})", self.op("load_bits")))
            }
            _ => self.load_at(row, ty, dx * ty.bytes() + part * self.shape.bytes),
        };
        parts.map(load).collect()
    }

    pub(super) fn shape_parts(&self, ty: LaneType) -> std::ops::Range<i32> {
        0..self.shape.parts(ty)
    }

    pub(super) fn tap_row(&self, line: LaneId, offset: (i32, i32), pad: Border) -> Place {
        let (port, row) = self.ports.of_tap(line, offset, pad);
        (port, row + self.row)
    }

    pub(super) fn own_row(&self, line: LaneId) -> Place {
        self.tap_row(line, (0, 0), Border::Replicate)
    }

    fn channel(&mut self, line: LaneId, load: Load) -> Vec<String> {
        let (row, ty) = (self.own_row(line), self.lanes[line].ty);
        let (channel, channels, shift) = (
            load.channel as i32,
            load.channels as i32,
            i32::from(load.subsampled[0]),
        );
        let (size, parts) = (ty.bytes(), self.shape_parts(ty));
        let samples = channels >> shift;
        let load = |part| {
            let expression = if self.shape.is_scalar() {
                let pixel = format!(
                    "{} + {} * ({} >> {shift})",
                    pointer(row),
                    size * channels,
                    self.column()
                );
                format!("{}({pixel} + {})", self.memory("load", ty), size * channel)
            } else {
                let address = self.address(row, size * samples, part * self.shape.bytes * samples);
                format!("v_channel({address}, {size}, {channels}, {channel}, {shift})")
            };
            self.define(ty, expression)
        };
        parts.map(load).collect()
    }

    fn unpack(&mut self, line: LaneId) -> String {
        let row = pointer(self.own_row(line));
        if !self.shape.is_scalar() {
            return self.define(LaneType::U8, format!("v_unpack({row}, x)"));
        }
        let statement =
            format!("uint8_t {row}_mask[{PLAIN_LANES}]; p_unpack({row}_mask, {row}, x);");
        self.before_lanes.insert(statement);
        format!("{row}_mask[lane]")
    }

    /// A value with its pixels in order, unless it never is.
    pub(super) fn operand(&mut self, at: LaneId) -> Vec<String> {
        self.reordered(at, 0)
    }

    /// A value in the order in which `user` takes it.
    pub(super) fn operand_of(&mut self, user: LaneId, at: LaneId) -> Vec<String> {
        self.reordered(at, self.disorder.of_operands(user))
    }

    /// Undoes the earliest widening first, whose halves are furthest apart.
    fn reordered(&mut self, at: LaneId, wanted: u8) -> Vec<String> {
        let mut parts = self.as_held(at);
        for level in (wanted..self.disorder.of_result(at)).rev() {
            let (before, gap) = (parts.clone(), 1 << level);
            for (index, part) in parts.iter_mut().enumerate() {
                let (low, high) = (&before[index & !gap], &before[index | gap]);
                let half = index >> level & 1;
                *part = self.define(
                    self.lanes[at].ty,
                    format!("v_reorder({low}, {high}, {half})"),
                );
            }
        }
        parts
    }

    /// Loads come as late as they can, which spares registers.
    fn as_held(&mut self, at: LaneId) -> Vec<String> {
        let node = &self.lanes[at];
        match node.op {
            _ if !self.kernel.nodes.contains(&at) => self.load(at, (0, 0), Border::Replicate),
            LaneOp::Tap { dx, dy, pad } => self.load(node.args[0], (dx, dy), pad),
            LaneOp::Unpack => vec![self.unpack(node.args[0])],
            LaneOp::Channel(load) => self.channel(node.args[0], load),
            _ => self.values[&at].clone(),
        }
    }
}
