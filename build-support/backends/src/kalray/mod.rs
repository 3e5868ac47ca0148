//! The two back ends for Kalray's chip, and what they share: its kernels, and ways to line up a
//! piece's operations and take runs of them.

mod kernel;
pub mod mppa;
mod order;
pub mod sigmac;
#[cfg(test)]
mod tests;

/// Tiles and queues hold whole rows, and the size of an image is known only at run time. Every pass
/// fits the chip's memory up to this width.
const WIDEST: usize = 8192;

const CLUSTERS: usize = 16;
/// What a cluster's 2 MiB hold of the widest rows, at two bytes a pixel.
const CLUSTER_ROWS: usize = (2 << 20) / (2 * WIDEST);
