//! The order in which a graph's nodes run, and how long each value is needed.

use std::collections::{HashMap, HashSet};

use freia_graph::{Graph, Id, LoopId, Op};

#[derive(Clone, Copy)]
pub(super) enum TimelineEvent {
    Compute(Id),
    /// A loop's slots take their first values, and its body begins.
    Enter(Id),
    /// A loop's slots take their next values, and its body ends.
    Repeat(Id),
}

/// A time is an index into `events`.
pub(super) struct Timeline {
    pub events: Vec<TimelineEvent>,
    /// When each node is defined: a carried value when its loop is entered, and an exit when the
    /// loop ends.
    defined: Vec<usize>,
    /// When each node is last used. A value from outside a loop stays live until that loop ends.
    last_use: Vec<usize>,
    /// When each loop is entered.
    entered: HashMap<Id, usize>,
}

impl Timeline {
    pub fn new(graph: &Graph) -> Timeline {
        let mut bodies = HashMap::<Option<LoopId>, Vec<Id>>::new();
        for (id, around) in graph.ids().zip(graph.enclosing_loops()) {
            bodies.entry(around.last().copied()).or_default().push(id);
        }
        overwrite_inputs_last(graph, bodies.entry(None).or_default());
        let mut timeline = Timeline {
            events: Vec::new(),
            defined: vec![0; graph.len()],
            last_use: vec![0; graph.len()],
            entered: HashMap::new(),
        };
        timeline.lay_out(graph, &bodies, None);
        timeline.find_last_uses(graph);
        timeline
    }

    pub fn defined(&self, id: Id) -> usize {
        self.defined[id.index()]
    }

    pub fn last_use(&self, id: Id) -> usize {
        self.last_use[id.index()]
    }

    pub fn entered(&self, id: Id) -> usize {
        self.entered[&id]
    }

    fn lay_out(
        &mut self,
        graph: &Graph,
        bodies: &HashMap<Option<LoopId>, Vec<Id>>,
        body: Option<LoopId>,
    ) {
        let entered = self.events.len().saturating_sub(1);
        for &id in bodies.get(&body).into_iter().flatten() {
            let event = match graph[id].op {
                Op::Loop(own) => {
                    self.entered.insert(id, self.events.len());
                    self.events.push(TimelineEvent::Enter(id));
                    self.lay_out(graph, bodies, Some(own));
                    TimelineEvent::Repeat(id)
                }
                _ => TimelineEvent::Compute(id),
            };
            self.defined[id.index()] = match graph[id].op {
                Op::Carried { .. } => entered,
                Op::Exit(_) => self.defined(graph[id].args[0]),
                _ => self.events.len(),
            };
            self.events.push(event);
        }
    }

    fn find_last_uses(&mut self, graph: &Graph) {
        // When each loop around the present event starts and ends, outermost first.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (now, &event) in self.events.iter().enumerate() {
            let used = match event {
                TimelineEvent::Compute(id) => &graph[id].args[..],
                TimelineEvent::Enter(id) => graph.firsts_and_nexts(id).0,
                TimelineEvent::Repeat(id) => graph.firsts_and_nexts(id).1,
            };
            for id in used {
                let defined = self.defined[id.index()];
                let crossed = open.iter().find(|(start, _)| defined < *start);
                let until = crossed.map_or(now, |&(_, end)| end);
                self.last_use[id.index()] = until.max(self.last_use[id.index()]);
            }
            match event {
                TimelineEvent::Compute(_) => {}
                TimelineEvent::Enter(id) => open.push((now, self.defined[id.index()])),
                TimelineEvent::Repeat(_) => drop(open.pop()),
            }
        }
        for root in graph.roots() {
            self.last_use[root.index()] = usize::MAX;
        }
    }
}

/// Moves to the end each operation whose only purpose is to overwrite an input, after those that
/// still read it. Otherwise the input would have to be saved first.
fn overwrite_inputs_last(graph: &Graph, order: &mut Vec<Id>) {
    let inputs: HashMap<Op, Id> = graph
        .ids()
        .filter(|&id| matches!(graph[id].op, Op::Input(_)))
        .map(|id| (graph[id].op, id))
        .collect();
    let mut late: Vec<(Id, Id)> = graph
        .stores
        .iter()
        .filter(|store| graph[store.value].op.is_image_work())
        .filter(|store| graph.users(store.value).next().is_none())
        .filter_map(|store| Some((store.value, *inputs.get(&Op::Input(store.image))?)))
        .collect();
    let mut waiting: HashSet<Id> = late.iter().map(|&(writer, _)| writer).collect();
    order.retain(|id| !waiting.contains(id));
    while !late.is_empty() {
        let is_free = |&(writer, input): &(Id, Id)| {
            let mut readers = graph.users(input);
            readers.all(|reader| reader == writer || !waiting.contains(&reader))
        };
        let (writer, _) = late.remove(late.iter().position(is_free).unwrap_or(0));
        waiting.remove(&writer);
        order.push(writer);
    }
}
