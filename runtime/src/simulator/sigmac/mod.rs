//! Sigma-C on Kalray's chip: agents, one to a core, that pass rows through bounded queues.

pub(crate) mod calls;
pub(crate) mod graph;
mod queue;
mod stream;
