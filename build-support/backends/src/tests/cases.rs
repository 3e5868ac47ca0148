//! One run of a routine: images laid out in memory as programs really do, and what must come of it.

use freia_graph::Graph;
use freia_graph::arbitrary::{self, Random};
use freia_graph::eval::ImageValue;

/// A working area. Each row is an arena and the offset of the whole image's row in it.
#[derive(Clone, Debug)]
struct Area {
    x: usize,
    y: usize,
    rows: Vec<(usize, usize)>,
}

/// Separate allocations, so that the sanitizer sees any step outside one.
#[derive(Clone, Default)]
struct Memory {
    arenas: Vec<Vec<u8>>,
}

fn pixel_bytes(image: &ImageValue) -> usize {
    image.depth.bytes() * image.channels
}

impl Memory {
    fn arena(&mut self, bytes: usize) -> usize {
        self.arenas.push(vec![0xa5; bytes]);
        self.arenas.len() - 1
    }

    fn lay_out(&mut self, random: &mut Random, image: &ImageValue) -> Area {
        let (size, height) = (pixel_bytes(image), image.height);
        if random.one_in(3) {
            let rows = (0..height)
                .map(|_| (self.arena(image.width * size), 0))
                .collect();
            return Area { x: 0, y: 0, rows };
        }
        let [x, y, spare] = [(); 3].map(|()| random.pick(&[0, 0, 1, 3]));
        let pitch = (x + image.width + spare) * size;
        let arena = self.arena(pitch * height);
        let mut rows: Vec<_> = (0..height).map(|row| (arena, row * pitch)).collect();
        if random.one_in(3) {
            rows.reverse();
        }
        Area { x, y, rows }
    }

    fn row(&mut self, area: &Area, image: &ImageValue, y: usize) -> &mut [u8] {
        let ((arena, start), size) = (area.rows[y], pixel_bytes(image));
        &mut self.arenas[arena][start + area.x * size..][..image.width * size]
    }

    fn write(&mut self, area: &Area, image: &ImageValue) {
        let size = image.depth.bytes();
        for (y, pixels) in image
            .pixels
            .chunks(image.width * image.channels)
            .enumerate()
        {
            for (bytes, pixel) in self.row(area, image, y).chunks_mut(size).zip(pixels) {
                bytes.copy_from_slice(&pixel.to_le_bytes()[..size]);
            }
        }
    }

    fn read(&mut self, area: &Area, like: &ImageValue) -> ImageValue {
        let mut pixels = vec![];
        for y in 0..like.height {
            let sample = |bytes: &[u8]| {
                let bits = bytes
                    .iter()
                    .rfold(0, |high, &byte| high << 8 | i128::from(byte));
                like.depth.int().convert(bits) as i32
            };
            pixels.extend(
                self.row(area, like, y)
                    .chunks(like.depth.bytes())
                    .map(sample),
            );
        }
        ImageValue { pixels, ..*like }
    }
}

/// The same rows as another image, in order or not, if they hold this one.
fn alias(random: &mut Random, image: &ImageValue, other: &ImageValue, area: &Area) -> Option<Area> {
    let (size, other_size) = (pixel_bytes(image), pixel_bytes(other));
    let is_aligned = other_size % size == 0 && image.depth.bytes() <= other.depth.bytes();
    let fits = is_aligned && image.width <= other.width && image.height <= other.height;
    let mut rows = area.rows.get(..image.height).filter(|_| fits)?.to_vec();
    let mut x = area.x * other_size / size;
    match random.below(6) {
        0 => rows.rotate_left(1),
        1 => rows.reverse(),
        2 => x = 0,
        _ => {}
    }
    Some(Area { x, y: area.y, rows })
}

pub struct Case {
    pub bytes: Vec<u8>,
    pub description: String,
}

/// Graphs, and runs of them.
pub type Suite = (Vec<Graph>, Vec<Case>);

/// The case as `runner.c` reads it.
pub fn case(
    random: &mut Random,
    routine: usize,
    graph: &Graph,
    images: &[ImageValue],
    scalars: &[i64],
) -> Case {
    determined_case(random, routine, graph, images, scalars).expect("no NaN is made")
}

/// `None` if processors may differ in the bits of a NaN.
fn determined_case(
    random: &mut Random,
    routine: usize,
    graph: &Graph,
    images: &[ImageValue],
    scalars: &[i64],
) -> Option<Case> {
    let (mut memory, mut areas) = (Memory::default(), Vec::<Area>::new());
    let stored = |number: usize| graph.stores.iter().any(|store| store.image == number);
    // An image shares its rows with at most one other, and never two that are stored.
    let mut shared = vec![false; images.len()];
    for (number, image) in images.iter().enumerate() {
        let other = random.below(number + 1);
        let may = other < number && !shared[other] && !(stored(number) && stored(other));
        let aliased = may
            .then(|| alias(random, image, &images[other], &areas[other]))
            .flatten();
        shared[number] = aliased.is_some();
        shared[other] |= aliased.is_some();
        areas.push(aliased.unwrap_or_else(|| memory.lay_out(random, image)));
    }
    areas
        .iter()
        .zip(images)
        .rev()
        .for_each(|(area, image)| memory.write(area, image));
    let images: Vec<ImageValue> = areas
        .iter()
        .zip(images)
        .map(|(area, like)| memory.read(area, like))
        .collect();
    if graph.makes_nan(&images, scalars) {
        return None;
    }
    let (outcome, mut after) = (graph.evaluate(&images, scalars), memory.clone());
    outcome
        .stores
        .iter()
        .for_each(|(&number, image)| after.write(&areas[number], image));

    let block = random.pick(&[1 << 13, 1 << 9, 1]);
    let (threads, refusal) = (random.pick(&[1, 2, 3]), random.below(40));
    let mut bytes = vec![];
    let put = |bytes: &mut Vec<u8>, numbers: &[usize]| {
        bytes.extend(
            numbers
                .iter()
                .flat_map(|&number| (number as u64).to_le_bytes()),
        );
    };
    put(&mut bytes, &[routine, block, threads, refusal]);
    put(
        &mut bytes,
        &[
            memory.arenas.len(),
            images.len(),
            scalars.len(),
            outcome.results.len(),
        ],
    );
    for (before, after) in memory.arenas.iter().zip(&after.arenas) {
        put(&mut bytes, &[before.len()]);
        bytes.extend(before.iter().chain(after));
    }
    for (area, image) in areas.iter().zip(&images) {
        put(
            &mut bytes,
            &[
                8 * pixel_bytes(image),
                area.x,
                area.y,
                image.width,
                image.height,
            ],
        );
        area.rows
            .iter()
            .for_each(|&(arena, start)| put(&mut bytes, &[arena, start]));
    }
    let results = outcome.results.iter().map(|&result| result as i64);
    bytes.extend(
        scalars
            .iter()
            .copied()
            .chain(results)
            .flat_map(i64::to_le_bytes),
    );
    let size = format!("{}x{}", images[0].width, images[0].height);
    let description = format!(
        "routine {routine} at {size}, blocks of {block} pixels, {threads} threads, scalars {scalars:?}\n{graph}"
    );
    Some(Case { bytes, description })
}

/// Each graph on random arguments, of the sizes that `sizes` gives for its number. Its parameters
/// must be those of [`arbitrary`].
pub fn random_cases(
    graphs: &[Graph],
    random: &mut Random,
    sizes: impl Fn(usize, &mut Random) -> Vec<(usize, usize)>,
) -> Vec<Case> {
    let mut cases = vec![];
    for (number, graph) in graphs.iter().enumerate() {
        for (width, height) in sizes(number, random) {
            let (images, scalars) = arbitrary::arguments_for(graph, random, width, height);
            cases.extend(determined_case(random, number, graph, &images, &scalars));
        }
    }
    cases
}
