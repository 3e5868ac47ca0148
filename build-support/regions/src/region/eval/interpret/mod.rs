//! Walks the IR, one file for each kind of construct. The state is in the evaluator's parts.

mod branches;
mod calls;
mod expr;
mod graph_loops;
mod loops;
mod selects;
mod stmt;
