//! The size of the tile that one work-group makes.

use super::calls::KernelSpec;
use super::device::DeviceLimits;

/// The pixels of a vector.
pub(super) const LANES: usize = 16;

/// A tile's sum of 16-bit differences must fit 32 bits.
const PROCESSOR_PIXELS: u64 = 1 << 16;
/// A processor's local memory is its cache, whatever the driver says.
const PROCESSOR_BYTES: u64 = 128 << 10;

/// Enough groups to fill a GPU, each with a few vectors for every work-item.
const GPU_PIXELS: u64 = 1 << 13;
/// Work-items past the right edge of the image stand idle.
const GPU_WIDTH: u64 = 256;
/// Half of what most GPUs have, so that one group can run while another waits at a barrier.
const GPU_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct GroupTile {
    pub width: u64,
    pub height: u64,
}

impl GroupTile {
    fn local_bytes(self, kernel: &KernelSpec) -> u64 {
        /// For the kernel's totals, and for alignment.
        const SPARE: u64 = 256;
        let width = self.width + u64::from(kernel.halo_columns);
        let pixels = width * (self.height + u64::from(kernel.halo_rows)) + 2 * LANES as u64;
        u64::from(kernel.pixel_bytes) * pixels + SPARE
    }

    /// The work for each pixel made. Starting a row and a group both cost something, and on a
    /// processor rows are dear, since memory is prefetched along them.
    fn cost(self, kernel: &KernelSpec, row_cost: u64) -> f64 {
        let width = self.width + u64::from(kernel.halo_columns) + row_cost;
        let work = width * (self.height + u64::from(kernel.halo_rows) + 1);
        work as f64 / (self.width * self.height) as f64
    }

    /// The cheapest tile that fits the device, if any does.
    pub(super) fn choose(kernel: &KernelSpec, limits: &DeviceLimits) -> Option<GroupTile> {
        let (pixels, width, bytes, row_cost) = match limits.is_processor() {
            true => (PROCESSOR_PIXELS, u64::MAX, PROCESSOR_BYTES, 256),
            false => (GPU_PIXELS, GPU_WIDTH, GPU_BYTES, 16),
        };
        let all = (4..=11).flat_map(|x| {
            (0..=9).map(move |y| GroupTile {
                width: 1 << x,
                height: 1 << y,
            })
        });
        let cost = |tile: &GroupTile| {
            let crowding = tile.local_bytes(kernel) as f64 / bytes as f64;
            tile.cost(kernel, row_cost) * crowding.max(1.0).sqrt()
        };
        all.filter(|tile| tile.width <= width && tile.width * tile.height <= pixels)
            .filter(|tile| tile.local_bytes(kernel) <= limits.local_bytes)
            .min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }
}

#[test]
fn a_tile_shrinks_to_the_local_memory_that_there_is() {
    let kernel = KernelSpec {
        pixel_bytes: 3,
        halo_columns: 32,
        halo_rows: 20,
        ..KernelSpec::default()
    };
    let tile = |local_bytes| {
        GroupTile::choose(
            &kernel,
            &DeviceLimits {
                local_bytes,
                ..DeviceLimits::default()
            },
        )
    };
    assert_eq!(
        tile(32 << 10),
        Some(GroupTile {
            width: 128,
            height: 32
        })
    );
    assert_eq!(
        tile(4 << 10),
        Some(GroupTile {
            width: 16,
            height: 4
        })
    );
    assert_eq!(tile(1 << 10), None);
}
