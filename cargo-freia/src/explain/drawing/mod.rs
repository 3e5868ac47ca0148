//! Draws a graph for people: `label` words each node, `picture` groups the nodes into boxes and
//! edges, and `layout` places those on a page.

mod label;
pub mod layout;
pub mod picture;
