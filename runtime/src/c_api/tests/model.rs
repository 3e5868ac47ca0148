//! The API's meaning in exact arithmetic, one pixel at a time.

/// A copy of a working area. Results stay exact until they are stored, which wraps them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Plane {
    pub(super) width: i64,
    pub(super) height: i64,
    pub(super) range: (i64, i64),
    pub(super) pixels: Vec<i64>,
}

impl Plane {
    pub(super) fn at(&self, x: i64, y: i64) -> Option<i64> {
        let inside = (0..self.width).contains(&x) && (0..self.height).contains(&y);
        inside.then(|| self.pixels[(y * self.width + x) as usize])
    }

    /// A plane like this one, from each pixel's coordinates and value.
    pub(super) fn map(&self, f: impl Fn(i64, i64, i64) -> i64) -> Self {
        let pixels = (0..)
            .zip(&self.pixels)
            .map(|(i, &own)| f(i % self.width, i / self.width, own));
        Self {
            pixels: pixels.collect(),
            ..*self
        }
    }

    fn saturate(&self, value: i64) -> i64 {
        value.clamp(self.range.0, self.range.1)
    }

    pub(super) fn constant(&self, value: i32) -> Self {
        self.map(|_, _, _| value.into())
    }

    /// The operation `freia_aipo_NAME`.
    pub(super) fn combine(&self, name: &str, other: &Self) -> Self {
        self.map(|x, y, a| match (name, other.at(x, y).unwrap()) {
            ("add", b) => a + b,
            ("sub", b) => a - b,
            ("mul", b) => a * b,
            ("and", b) => a & b,
            ("or", b) => a | b,
            ("xor", b) => a ^ b,
            ("addsat", b) => self.saturate(a + b),
            ("subsat", b) => self.saturate(a - b),
            ("absdiff", b) => self.saturate((a - b).abs()),
            ("inf", b) => self.saturate(a.min(b)),
            ("sup", b) => self.saturate(a.max(b)),
            ("div", b) => self.saturate(a.checked_div(b).unwrap_or(i64::MAX)),
            _ => panic!("no operation {name}"),
        })
    }

    /// `name` is `erode`, `dilate` or `median`.
    pub(super) fn rank(&self, name: &str, kernel: &[i32; 9], hexagonal: bool) -> Self {
        self.map(|x, y, own| {
            let unused = |entry| kernel[entry as usize] == 0 || hexagonal && entry % 6 == 0;
            let mut values: Vec<i64> = (0..9)
                .filter(|&entry| !unused(entry))
                .filter_map(|entry| {
                    let (dx, dy) = (entry % 3 - 1, entry / 3 - 1);
                    self.at(
                        x + dx - i64::from(hexagonal && dy != 0 && y % 2 == 1),
                        y + dy,
                    )
                })
                .collect();
            values.sort_unstable();
            match name {
                "erode" => *values.first().unwrap_or(&self.range.1),
                "dilate" => *values.last().unwrap_or(&self.range.0),
                _ => *values.get(values.len() / 2).unwrap_or(&own),
            }
        })
    }

    pub(super) fn convolve(&self, weights: &[i32], width: i64) -> Self {
        let height = weights.len() as i64 / width;
        self.map(|x, y, _| {
            let terms = (0..).zip(weights).filter_map(|(i, &weight)| {
                let pixel = self.at(x + i % width - width / 2, y + i / width - height / 2)?;
                Some((pixel * i64::from(weight), i64::from(weight)))
            });
            let (sum, total) = terms.fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
            self.saturate(sum.checked_div(total).unwrap_or(sum))
        })
    }

    /// `size` erosions or dilations.
    pub(super) fn morph(&self, name: &str, connexity: i32, size: u32) -> Self {
        let kernel =
            std::array::from_fn(|entry| i32::from(connexity != 4 || entry % 2 == 1 || entry == 4));
        self.until_stable(size, |plane| plane.rank(name, &kernel, connexity == 6))
    }

    pub(super) fn reconstruct(&self, name: &str, mask: &Self, connexity: i32) -> Self {
        self.until_stable(u32::MAX, |plane| {
            plane.morph(name, connexity, 1).combine(bound(name), mask)
        })
    }

    fn until_stable(&self, most_steps: u32, step: impl Fn(&Self) -> Self) -> Self {
        let mut plane = self.clone();
        for _ in 0..most_steps {
            let next = step(&plane);
            if next == plane {
                break;
            }
            plane = next;
        }
        plane
    }

    /// The wrapped sum of absolute differences from the part of `other` at `dx`, `dy`.
    pub(super) fn sad(&self, other: &Self, dx: i64, dy: i64) -> u32 {
        let part = self.map(|x, y, _| other.at(x + dx, y + dy).unwrap());
        self.combine("absdiff", &part).pixels.iter().sum::<i64>() as u32
    }
}

/// What a mask does to an erosion or a dilation.
pub(super) fn bound(name: &str) -> &'static str {
    if name == "dilate" { "inf" } else { "sup" }
}

/// The pixels of Bresenham's line, walked step by step.
pub(super) fn line(from: [i64; 2], to: [i64; 2]) -> Vec<[i64; 2]> {
    let lengths = [0, 1].map(|axis| (to[axis] - from[axis]).abs());
    let steps = lengths[0].max(lengths[1]);
    let (mut point, mut progress) = (from, [steps; 2]);
    let mut points = vec![from];
    for _ in 0..steps {
        for axis in 0..2 {
            progress[axis] += 2 * lengths[axis];
            if progress[axis] >= 2 * steps {
                progress[axis] -= 2 * steps;
                point[axis] += (to[axis] - from[axis]).signum();
            }
        }
        points.push(point);
    }
    points
}
