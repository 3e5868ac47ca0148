//! Places a picture's boxes in ranks, top to bottom, in near-linear time.
//!
//! layout-rs is no help here: it checks for cycles in exponential time and untangles in cubic time.

use std::collections::HashMap;

use serde::Serialize;

use super::picture::{Edge, Picture};

/// A larger picture is not drawn. A line counts once for each rank that it passes.
pub const MOST_BOXES: usize = 500;
const MOST_VERTICES: usize = 10_000;

const SWEEPS: usize = 9;
const GAP_ACROSS: f64 = 16.;
const GAP_DOWN: f64 = 30.;
const LEAST_ROOM: f64 = 700.;
const MARGIN: f64 = 8.;

pub struct PictureLayout {
    pub width: f64,
    pub height: f64,
    /// The top left corner of each box.
    pub corners: Vec<(f64, f64)>,
    pub curves: Vec<Curve>,
}

/// The part of an edge between two ranks.
#[derive(Serialize)]
pub struct Curve {
    /// In SVG's syntax.
    path: String,
    /// Where it ends.
    x: f64,
    y: f64,
    ends_at_box: bool,
    letter: Option<&'static str>,
    scalar: bool,
}

/// A box, or the place where a line passes a rank.
#[derive(Default)]
struct Vertex {
    rank: usize,
    width: f64,
    height: f64,
    centre: f64,
    /// Each with the edge that the link is a part of.
    above: Vec<(usize, Edge)>,
    below: Vec<usize>,
}

/// `sizes` are those of the boxes. `None` if the picture is empty or too large.
pub fn arrange(picture: &Picture, sizes: &[(f64, f64)]) -> Option<PictureLayout> {
    if sizes.len() > MOST_BOXES {
        return None;
    }
    let mut vertices = vertices(picture, sizes)?;
    let mut rows = vec![Vec::new(); 1 + vertices.iter().map(|it| it.rank).max()?];
    for (number, vertex) in vertices.iter().enumerate() {
        rows[vertex.rank].push(number);
    }
    // Without bounds on either side, a deep graph drifts sideways and out of view.
    let packed = |row: &Vec<usize>| row.iter().map(|&it| vertices[it].width + GAP_ACROSS).sum();
    let room = rows.iter().map(packed).fold(LEAST_ROOM, f64::max);
    vertices.iter_mut().for_each(|it| it.centre = room / 2.);
    for sweep in 0..SWEEPS {
        let downwards = sweep % 2 == 0;
        for step in 0..rows.len() {
            let rank = if downwards {
                step
            } else {
                rows.len() - 1 - step
            };
            settle(&mut vertices, &mut rows[rank], downwards, room);
        }
    }
    Some(draw(&mut vertices, &rows, sizes.len()))
}

/// Gives each box the highest rank that its operands allow, but puts inputs just above their first
/// readers.
fn ranks(picture: &Picture) -> Vec<usize> {
    let mut ranks = vec![0; picture.boxes.len()];
    for edge in &picture.edges {
        ranks[edge.to] = ranks[edge.to].max(ranks[edge.from] + 1);
    }
    let mut lowered = HashMap::new();
    for edge in picture.edges.iter().filter(|edge| ranks[edge.from] == 0) {
        let rank = lowered.entry(edge.from).or_insert(usize::MAX);
        *rank = (ranks[edge.to] - 1).min(*rank);
    }
    lowered.into_iter().for_each(|(at, rank)| ranks[at] = rank);
    ranks
}

/// The boxes, then the lines. Edges from one box share a line for as long as they can.
fn vertices(picture: &Picture, sizes: &[(f64, f64)]) -> Option<Vec<Vertex>> {
    let boxes = ranks(picture).into_iter().zip(sizes);
    let boxes = boxes.map(|(rank, &(width, height))| Vertex {
        rank,
        width,
        height,
        ..Vertex::default()
    });
    let mut vertices: Vec<Vertex> = boxes.collect();
    let mut lines: HashMap<(usize, bool), Vec<usize>> = HashMap::new();
    let link = |vertices: &mut [Vertex], upper: usize, lower: usize, edge: Edge| {
        vertices[upper].below.push(lower);
        vertices[lower].above.push((upper, edge));
    };
    for &edge in &picture.edges {
        let line = lines.entry((edge.from, edge.scalar));
        let line = line.or_insert_with(|| vec![edge.from]);
        let top = vertices[edge.from].rank;
        let length = vertices[edge.to].rank - top;
        while line.len() < length {
            let next = vertices.len();
            vertices.push(Vertex {
                rank: top + line.len(),
                ..Vertex::default()
            });
            link(&mut vertices, line[line.len() - 1], next, edge);
            line.push(next);
        }
        link(&mut vertices, line[length - 1], edge.to, edge);
        if vertices.len() > MOST_VERTICES {
            return None;
        }
    }
    Some(vertices)
}

/// Moves a row's vertices as near to their neighbours in one adjacent row as their widths allow.
fn settle(vertices: &mut [Vertex], row: &mut [usize], downwards: bool, room: f64) {
    for &number in row.iter() {
        let vertex = &vertices[number];
        let neighbours = match downwards {
            true => vertex.above.iter().map(|&(upper, _)| upper).collect(),
            false => vertex.below.clone(),
        };
        if !neighbours.is_empty() {
            let sum: f64 = neighbours.iter().map(|&it| vertices[it].centre).sum();
            vertices[number].centre = sum / neighbours.len() as f64;
        }
    }
    row.sort_by(|&one, &other| vertices[one].centre.total_cmp(&vertices[other].centre));

    // Least squares, by pooling neighbours that collide. A pool is a count and a sum of shifts.
    let mut pools: Vec<(usize, f64)> = Vec::new();
    let mean = |&(count, sum): &(usize, f64)| sum / count as f64;
    let mut packed = 0.;
    for &number in row.iter() {
        let vertex = &mut vertices[number];
        let mut pool = (1, vertex.centre - (packed + vertex.width / 2.));
        vertex.centre = packed + vertex.width / 2.;
        packed += vertex.width + GAP_ACROSS;
        while let Some(left) = pools.pop_if(|left| mean(left) > mean(&pool)) {
            pool = (pool.0 + left.0, pool.1 + left.1);
        }
        pools.push(pool);
    }
    let shifts = pools
        .iter()
        .flat_map(|it| std::iter::repeat_n(mean(it), it.0));
    for (&number, shift) in row.iter().zip(shifts) {
        vertices[number].centre += shift.min(room - packed).max(0.);
    }
}

fn draw(vertices: &mut [Vertex], rows: &[Vec<usize>], boxes: usize) -> PictureLayout {
    let lefts = vertices.iter().map(|it| it.centre - it.width / 2.);
    let left = lefts.fold(f64::MAX, f64::min);
    for vertex in vertices.iter_mut() {
        vertex.centre = (vertex.centre - left + MARGIN).round();
    }
    // The top and the bottom of each rank. Lines that go far sideways get more room to do it.
    let mut bands: Vec<(f64, f64)> = Vec::new();
    for row in rows {
        let row = || row.iter().map(|&number| &vertices[number]);
        let sideways =
            row().flat_map(|it| it.above.iter().map(|up| vertices[up.0].centre - it.centre));
        let gap = GAP_DOWN + (sideways.map(f64::abs).fold(0., f64::max) / 12.).min(GAP_DOWN);
        let top = bands.last().map_or(MARGIN, |above| above.1 + gap.round());
        bands.push((top, top + row().map(|it| it.height).fold(0., f64::max)));
    }
    let mut curves = Vec::new();
    for (number, lower) in vertices.iter().enumerate() {
        let mut links = lower.above.clone();
        links.sort_by(|one, other| vertices[one.0].centre.total_cmp(&vertices[other.0].centre));
        let spacing = (lower.width / links.len() as f64).min(28.);
        for (port, &(upper, edge)) in links.iter().enumerate() {
            let upper = &vertices[upper];
            let (top, bottom) = bands[upper.rank];
            let (from, start) = (upper.centre, top + upper.height);
            let offset = spacing * (port as f64 - (links.len() - 1) as f64 / 2.);
            let (x, y) = ((lower.centre + offset).round(), bands[lower.rank].0);
            // Arrowheads need a straight end.
            let end = if number < boxes { y - 6. } else { y };
            let middle = (bottom + end) / 2.;
            curves.push(Curve {
                path: format!(
                    "M{from} {start}V{bottom}C{from} {middle} {x} {middle} {x} {end}V{y}"
                ),
                x,
                y,
                ends_at_box: number < boxes,
                letter: edge.letter.filter(|_| number < boxes),
                scalar: edge.scalar,
            });
        }
    }
    let rights = vertices.iter().map(|it| it.centre + it.width / 2.);
    let corner = |it: &Vertex| (it.centre - it.width / 2., bands[it.rank].0);
    PictureLayout {
        width: rights.fold(0., f64::max) + MARGIN,
        height: bands[bands.len() - 1].1 + MARGIN,
        corners: vertices[..boxes].iter().map(corner).collect(),
        curves,
    }
}
