//! The two back ends for Kalray's chip. They share its kernels, and the linear orders that they cut
//! into passes.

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
/// How many of the widest rows fit a cluster's 2 MiB, at two bytes a pixel.
const CLUSTER_ROWS: usize = (2 << 20) / (2 * WIDEST);
