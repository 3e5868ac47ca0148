//! Counts a segment's image work, to bound its size and to tell whether fusing it pays.

/// What one node of the graph adds to the counts.
#[derive(Clone, Copy)]
pub struct NodeCost {
    /// The passes that the library makes for it. `None` if that is known only at run time.
    pub operations: Option<usize>,
    /// 1 if a helper needs code for it, and 0 for a copy or for a node that merges with another.
    pub stages: usize,
}

impl NodeCost {
    pub const ONE: NodeCost = NodeCost {
        operations: Some(1),
        stages: 1,
    };
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct WorkCount {
    calls: usize,
    /// The calls that were made inside a function whose own segments serve just as well.
    delegated: usize,
    operations: usize,
    stages: usize,
    /// Some of the work repeats a number of times that is known only at run time.
    repeats: bool,
    /// The target is clearly faster than the library at one of the calls, even with no other.
    has_faster_call: bool,
    destructions: usize,
}

impl WorkCount {
    pub fn add_call(&mut self) {
        self.calls += 1;
    }

    pub fn note_faster_call(&mut self) {
        self.has_faster_call = true;
    }

    pub fn add_destruction(&mut self) {
        self.destructions += 1;
    }

    pub fn add_node(&mut self, cost: NodeCost) {
        self.operations = self.operations.saturating_add(cost.operations.unwrap_or(1));
        self.repeats |= cost.operations.is_none();
        self.stages += cost.stages;
    }

    /// Notes that the calls made since `start` are in a loop of the graph.
    pub fn repeat_since(&mut self, start: WorkCount) {
        self.repeats |= self.calls != start.calls;
    }

    /// Notes that the calls so far are no reason to make a segment here.
    pub fn delegate_calls(&mut self) {
        self.delegated = self.calls;
    }

    pub fn has_calls(self) -> bool {
        self.calls > 0
    }

    pub fn has_own_calls(self) -> bool {
        self.calls > self.delegated
    }

    pub fn operations(self) -> usize {
        self.operations
    }

    pub fn stages(self) -> usize {
        self.stages
    }

    /// Whether a helper can beat the library's calls.
    pub fn is_profitable(self) -> bool {
        self.operations > 1 || self.repeats || self.has_faster_call
    }
}
