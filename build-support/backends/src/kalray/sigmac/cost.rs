//! The cycles of a launch, on images of any size. No queue is taken to be full.

use crate::mapping::FrameSize;

pub(super) struct AgentTiming {
    /// The agents that it reads, which come before it.
    pub sources: Vec<usize>,
    /// For one pixel.
    pub cycles: u64,
    /// How many rows it reads ahead.
    pub delay: usize,
}

pub(super) struct SubgraphTiming(pub Vec<AgentTiming>);

impl SubgraphTiming {
    pub fn cycles(&self, (width, height): FrameSize) -> u64 {
        let mut leads = Vec::new();
        for agent in &self.0 {
            let before = agent.sources.iter().map(|&source| leads[source]).max();
            leads.push(before.unwrap_or(0) + agent.delay);
        }
        let for_a_column = match leads.iter().any(|&lead| lead >= height) {
            true => self.row_by_row(height),
            false => self.pipelined(height),
        };
        for_a_column * width as u64
    }

    /// The latency of the first row, and then the other rows at the slowest agent's rate.
    fn pipelined(&self, height: usize) -> u64 {
        // When each agent gives its first row, and how far apart its rows come.
        let mut times: Vec<(u64, u64)> = Vec::new();
        for agent in &self.0 {
            let sources = agent.sources.iter().map(|&source| times[source]);
            let (first, apart) = sources.fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
            let first = first + agent.delay as u64 * apart + agent.cycles;
            times.push((first, apart.max(agent.cycles)));
        }
        let end = |(first, apart): &(u64, u64)| first + (height as u64 - 1) * apart;
        times.iter().map(end).max().unwrap_or(0)
    }

    /// For an image that ends before the pipeline is full.
    fn row_by_row(&self, height: usize) -> u64 {
        // When each agent gives each row.
        let mut times: Vec<Vec<u64>> = Vec::new();
        for agent in &self.0 {
            let mut now = 0;
            let give = |row: usize| {
                let needed = (row + agent.delay).min(height - 1);
                let arrivals = agent.sources.iter().map(|&source| times[source][needed]);
                now = arrivals.fold(now, u64::max) + agent.cycles;
                now
            };
            let own = (0..height).map(give).collect();
            times.push(own);
        }
        times.iter().map(|own| own[height - 1]).max().unwrap_or(0)
    }
}
