//! Reductions: what a kernel folds as it makes pixels, and how the host reads the totals.

use super::lower::LoweredKernel;
use super::values::{ClType, ValueId};
use crate::{control, scalar};
use freia_graph::{Depth, Graph, Id, Reduce};

/// The counts of a histogram, which take local memory, and of which two make a total.
const BINS: usize = 256;

pub(super) struct KernelReduction {
    pub id: Id,
    pub pixels: ValueId,
    reduce: Reduce,
    depth: Depth,
    /// The high and the low 16 bits are summed apart, so that a tile's sums fit 32 bits.
    in_halves: bool,
}

impl LoweredKernel<'_> {
    pub fn reduction(&mut self, id: Id, reduce: Reduce) -> KernelReduction {
        let plane = self.graph[id].args[0];
        let (depth, pixels) = (self.depth(plane), self.pixels(plane));
        KernelReduction {
            id,
            pixels: self.values.as_numbers(pixels, depth),
            reduce,
            depth,
            in_halves: (reduce, depth) == (Reduce::Sum, Depth::I32)
                && self.graph.int(id).bits == 64,
        }
    }

    /// Each reduction with the number of its first total.
    pub fn numbered_reductions(&self) -> impl Iterator<Item = (usize, &KernelReduction)> {
        self.reductions.iter().scan(0, |next, reduction| {
            let first = std::mem::replace(next, *next + reduction.totals());
            Some((first, reduction))
        })
    }
}

/// `slot` is the number of the first total, and names the kernel's variables.
impl KernelReduction {
    /// Whether the host adds up the totals of the groups, or else keeps the least.
    pub fn is_sum(&self) -> bool {
        matches!(self.reduce, Reduce::Sum | Reduce::Histogram)
    }

    pub fn totals(&self) -> usize {
        match self.reduce {
            Reduce::Histogram => BINS / 2,
            _ => 1 + usize::from(self.in_halves),
        }
    }

    pub fn local_bytes(&self) -> usize {
        usize::from(self.reduce == Reduce::Histogram) * BINS * ClType::Int.bytes()
    }

    pub fn declaration(&self, slot: usize) -> String {
        let ty = ClType::from(self.depth);
        match self.reduce {
            Reduce::Sum if self.in_halves => format!("uint16 m{slot} = 0, high{slot} = 0;"),
            Reduce::Sum => format!("uint16 m{slot} = 0;"),
            Reduce::Min => format!("{ty}16 m{slot} = HIGHEST_{ty};"),
            Reduce::Max => format!("{ty}16 m{slot} = LOWEST_{ty};"),
            Reduce::MinAt | Reduce::MaxAt => {
                format!("int16 m{slot} = INT_MAX, at{slot} = INT_MAX;")
            }
            Reduce::Histogram => format!("__local uint m{slot}[{BINS}]; clear_counts(m{slot});"),
        }
    }

    /// The statement that takes in one vector.
    pub fn fold(&self, slot: usize) -> String {
        let (ty, pixels) = (ClType::from(self.depth), self.pixels);
        let padded = |pad: &str| format!("padded_{ty}({pixels}, {pad}, x, y, w, h)");
        let locate = |sign| {
            format!("locate(&m{slot}, &at{slot}, {sign}CONVERT(int, {pixels}), x, y, w, h);")
        };
        match self.reduce {
            Reduce::Sum if self.in_halves => {
                format!("add_halves(&m{slot}, &high{slot}, {});", padded("0"))
            }
            Reduce::Sum => format!("m{slot} += as_uint16(CONVERT(int, {}));", padded("0")),
            Reduce::Min => format!(
                "m{slot} = min(m{slot}, {});",
                padded(&format!("HIGHEST_{ty}"))
            ),
            Reduce::Max => format!(
                "m{slot} = max(m{slot}, {});",
                padded(&format!("LOWEST_{ty}"))
            ),
            Reduce::MinAt => locate(""),
            Reduce::MaxAt => locate("~"),
            Reduce::Histogram => format!("count_pixels(m{slot}, {pixels}, min(w - x, 16));"),
        }
    }

    /// The statements that leave a group's totals, of which the kernel has `count`. The greatest pixel
    /// is the one whose complement is least.
    pub fn finish(&self, slot: usize, count: usize) -> Vec<String> {
        let put = |function: &str, slot: usize, operands: String| {
            format!("put_{function}(TOTAL({slot}, {count}), {operands});")
        };
        let (function, lanes) = match self.reduce {
            Reduce::Histogram => return vec![put("counts", slot, format!("m{slot}"))],
            Reduce::Sum => ("sum", format!("m{slot}, {}", self.depth == Depth::I16)),
            Reduce::Min => ("least", format!("CONVERT(int, m{slot}), (int16)0")),
            Reduce::Max => ("least", format!("~CONVERT(int, m{slot}), (int16)0")),
            Reduce::MinAt | Reduce::MaxAt => ("least", format!("m{slot}, at{slot}")),
        };
        let high =
            (self.in_halves).then(|| put("sum", slot + 1, format!("high{slot}, true, shared")));
        let own = put(function, slot, format!("{lanes}, shared"));
        [own].into_iter().chain(high).collect()
    }

    /// The host's declaration of the result, from an array of totals.
    pub fn result(&self, graph: &Graph, totals: &str, slot: usize) -> String {
        let (name, total) = (control::variable(self.id), format!("{totals}[{slot}]"));
        let pixel = |key: String| match self.depth {
            Depth::F32 => format!("fc_float_of_key({key})"),
            _ => key,
        };
        let value = match self.reduce {
            Reduce::Histogram => {
                return format!("int32_t {name}[{BINS}]; fc_read_histogram({name}, &{total});");
            }
            Reduce::Sum if self.in_halves => format!("({total} + {totals}[{}] * 65536)", slot + 1),
            Reduce::Sum => total,
            Reduce::Min => pixel(format!("fc_key({total})")),
            Reduce::Max => pixel(format!("~fc_key({total})")),
            Reduce::MinAt | Reduce::MaxAt => {
                let like = graph.image_type(graph[self.id].args[0]).extent.0;
                format!("fc_place({total}, &image[{like}])")
            }
        };
        let ty = scalar::c_type(graph.int(self.id));
        format!("FREIA_SPARE {ty} {name} = ({ty}){value};")
    }
}
