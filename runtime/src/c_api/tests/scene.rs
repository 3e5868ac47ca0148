//! Random images in one block of memory, and a copy of that block for the model.

use std::ffi::c_void;
use std::ptr;

use fastrand::Rng;

use super::model::Plane;
use crate::c_api::types::{Data2d, Out};

/// An index into a scene's images.
pub(super) type Id = usize;

pub(super) struct Scene {
    pub(super) rng: Rng,
    /// What the library works on.
    memory: Vec<i16>,
    /// The same bytes, as the model leaves them.
    expected: Vec<u8>,
    images: Vec<Image>,
    bpp: u32,
    size: (u32, u32),
}

struct Image {
    descriptor: Box<Data2d>,
    rows: Vec<*mut c_void>,
}

/// Runs `case` on seeded scenes, and compares all memory with the model's after each.
pub(super) fn check(name: &str, scenes: u64, case: impl Fn(&mut Scene)) {
    for seed in 0..scenes {
        let mut scene = Scene::new(seed);
        case(&mut scene);
        let actual = scene.memory.iter().flat_map(|word| word.to_ne_bytes());
        assert!(
            actual.eq(scene.expected),
            "{name} differs from the model at seed {seed}"
        );
    }
}

impl Scene {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let size = match rng.u32(..40) {
            0 => (rng.u32(2040..2200), rng.u32(1..4)),
            1..12 => (rng.u32(1..300), rng.u32(1..5)),
            _ => (rng.u32(1..40), rng.u32(1..10)),
        };
        let words = 4 * (size.0 as usize + 16) * (size.1 as usize + 8);
        let palette = [0, 1, -1, 255, 0x0101, i16::MIN, i16::MAX];
        let few = rng.usize(2..=palette.len());
        let noisy = rng.bool();
        let memory: Vec<_> = (0..words)
            .map(|_| {
                if noisy {
                    rng.i16(..)
                } else {
                    palette[rng.usize(..few)]
                }
            })
            .collect();
        let expected = memory.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let bpp = if rng.bool() { 8 } else { 16 };
        Self {
            rng,
            memory,
            expected,
            images: Vec::new(),
            bpp,
            size,
        }
    }

    pub(super) fn size(&self) -> (u32, u32) {
        self.size
    }

    /// Alike images, which are apart, the same, or overlap in part.
    pub(super) fn images<const N: usize>(&mut self) -> [Id; N] {
        let mut ids = [0; N];
        for i in 0..N {
            let reuse = i > 0 && self.rng.u32(..4) == 0;
            ids[i] = if reuse {
                ids[self.rng.usize(..i)]
            } else {
                self.image(self.size, self.bpp)
            };
        }
        ids
    }

    pub(super) fn image_of_size(&mut self, size: (u32, u32)) -> Id {
        self.image(size, self.bpp)
    }

    pub(super) fn image_of_other_depth(&mut self) -> Id {
        self.image(self.size, 24 - self.bpp)
    }

    fn image(&mut self, (width, height): (u32, u32), bpp: u32) -> Id {
        let rng = &mut self.rng;
        let (x, y) = (rng.u32(..3), rng.u32(..3));
        let stride = ((x + width) * bpp / 8).div_ceil(2) as usize + rng.usize(..4);
        let count = (y + height) as usize;
        let first = rng.usize(..=self.memory.len() - stride * count);
        let base = self.memory.as_mut_ptr();
        let mut rows: Vec<*mut c_void> = (0..count)
            .map(|row| base.wrapping_add(first + row * stride).cast())
            .collect();
        match rng.u32(..4) {
            0 => rows.reverse(),
            1 => rng.shuffle(&mut rows),
            _ => {}
        }
        let descriptor = Box::new(Data2d {
            raw: ptr::null_mut(),
            row: rows.as_mut_ptr(),
            bpp,
            width: x + width,
            height: y + height,
            x_start_wa: x,
            y_start_wa: y,
            width_wa: width,
            height_wa: height,
            original_width: x + width,
            cl_id: 0,
            mppa_ptr: ptr::null_mut(),
        });
        self.images.push(Image { descriptor, rows });
        self.images.len() - 1
    }

    pub(super) fn c(&mut self, id: Id) -> Out {
        &raw mut *self.images[id].descriptor
    }

    /// Where each pixel's bytes start, in raster order.
    fn offsets(&self, id: Id) -> Vec<usize> {
        let Image {
            descriptor: image,
            rows,
        } = &self.images[id];
        let starts = rows[image.y_start_wa as usize..]
            .iter()
            .map(|row| row.addr() - self.memory.as_ptr().addr());
        let columns = (image.x_start_wa..image.width).map(|x| (x * image.bpp / 8) as usize);
        starts
            .flat_map(|start| columns.clone().map(move |column| start + column))
            .collect()
    }

    pub(super) fn get(&self, id: Id) -> Plane {
        let (image, bytes) = (&self.images[id].descriptor, &self.expected);
        let read = |at: usize| match image.bpp {
            8 => i64::from(bytes[at]),
            _ => i16::from_ne_bytes([bytes[at], bytes[at + 1]]).into(),
        };
        Plane {
            width: image.width_wa.into(),
            height: image.height_wa.into(),
            range: if image.bpp == 8 {
                (0, 255)
            } else {
                (-32768, 32767)
            },
            pixels: self.offsets(id).into_iter().map(read).collect(),
        }
    }

    pub(super) fn set(&mut self, id: Id, plane: Plane) {
        for (at, value) in self.offsets(id).into_iter().zip(plane.pixels) {
            match self.images[id].descriptor.bpp {
                8 => self.expected[at] = value as u8,
                _ => self.expected[at..][..2].copy_from_slice(&(value as i16).to_ne_bytes()),
            }
        }
    }

    /// Often at or next to the limit of a type.
    pub(super) fn constant(&mut self) -> i32 {
        let rng = &mut self.rng;
        let edge = rng
            .choice([0, 255, 510, 32767, 65535, 1 << 24, i32::MAX])
            .unwrap();
        let near_edge = edge.wrapping_add(rng.i32(-1..=2));
        let choices = [
            near_edge,
            near_edge.wrapping_neg(),
            rng.i32(-20..300),
            rng.i32(..) >> rng.u32(..24),
        ];
        rng.choice(choices).unwrap()
    }

    pub(super) fn connexity(&mut self) -> i32 {
        2 * self.rng.i32(2..=4)
    }
}
