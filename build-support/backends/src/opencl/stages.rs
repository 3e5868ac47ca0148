//! When a kernel fills each of its planes, how much of it, and in which array.

use std::collections::{BTreeMap, BTreeSet};

use super::lower::LoweredKernel;
use super::values::{ClType, Halo, KernelValue, TapSource, ValueId};
use freia_graph::Border;

/// One loop over a tile and a halo.
pub(super) struct TileStage {
    /// A barrier stands between stages of different levels.
    pub level: usize,
    pub halo: Halo,
    /// What it fills. The last stage fills none: it writes the frames, and reduces.
    pub planes: Vec<ValueId>,
    pub values: BTreeSet<ValueId>,
}

/// A plane whose border repeats its own pixels. They are copied once its stage has ended.
pub(super) struct MirroredPlane {
    pub plane: ValueId,
    pub border: Border,
    /// It is symmetric, and so holds every pixel that is copied into it.
    pub halo: Halo,
}

pub(super) struct TileStages {
    pub list: Vec<TileStage>,
    pub mirrored: Vec<MirroredPlane>,
    /// In local memory. Planes that are never live together share one.
    pub arrays: Vec<ClType>,
    pub array_of: BTreeMap<ValueId, usize>,
    /// What every array has room for.
    pub halo: Halo,
}

impl TileStages {
    pub fn of(kernel: &LoweredKernel) -> TileStages {
        let values = &kernel.values;
        let planes_read = |cone: &BTreeSet<ValueId>| {
            Vec::from_iter(
                values
                    .taps(cone)
                    .filter_map(|(_, source, offset)| match source {
                        TapSource::Plane(plane) => Some((plane, offset)),
                        TapSource::Frame(..) => None,
                    }),
            )
        };
        let reduced = kernel.reductions.iter().map(|it| it.pixels);
        let last = values.cone(kernel.writes.concat().into_iter().chain(reduced));

        // Backwards, since a plane's readers all come after it.
        let mut pending = BTreeMap::<ValueId, Halo>::new();
        let require =
            |pending: &mut BTreeMap<ValueId, Halo>, cone: &BTreeSet<ValueId>, halo: Halo| {
                for (plane, offset) in planes_read(cone) {
                    let needed = pending.entry(plane).or_default();
                    *needed = needed.union(halo.shifted(offset));
                }
            };
        require(&mut pending, &last, Halo::default());
        let (mut planes, mut mirrored) = (vec![], vec![]);
        while let Some((plane, mut halo)) = pending.pop_last() {
            let KernelValue::Plane(value, border) = values[plane] else {
                unreachable!("taps read frames and planes");
            };
            if let Some(border) = border.filter(|it| !matches!(it, Border::Constant(_))) {
                halo = halo.symmetric();
                mirrored.push(MirroredPlane {
                    plane,
                    border,
                    halo,
                });
            }
            let cone = values.cone([value]);
            require(&mut pending, &cone, halo);
            planes.push((plane, halo.in_vectors(), cone));
        }

        let mut levels = BTreeMap::<ValueId, usize>::new();
        let level_of = |levels: &BTreeMap<ValueId, usize>, cone: &BTreeSet<ValueId>| {
            let read = planes_read(cone).into_iter();
            read.map(|(plane, _)| levels[&plane] + 1).max().unwrap_or(0)
        };
        let mut list: Vec<TileStage> = vec![];
        for (plane, halo, cone) in planes.into_iter().rev() {
            let level = level_of(&levels, &cone);
            levels.insert(plane, level);
            match list
                .iter_mut()
                .find(|stage| (stage.level, stage.halo) == (level, halo))
            {
                Some(stage) => {
                    stage.planes.push(plane);
                    stage.values.extend(cone);
                }
                None => list.push(TileStage {
                    level,
                    halo,
                    planes: vec![plane],
                    values: cone,
                }),
            }
        }
        list.sort_by_key(|stage| stage.level);
        let (level, halo) = (level_of(&levels, &last), Halo::default());
        list.push(TileStage {
            level,
            halo,
            planes: vec![],
            values: last,
        });

        let reads = list.iter().flat_map(|stage| {
            let read = planes_read(&stage.values).into_iter();
            read.map(|(plane, _)| (plane, stage.level))
        });
        let mut last_read = BTreeMap::new();
        last_read.extend(reads);
        let (mut arrays, mut busy_until, mut array_of) = (vec![], vec![], BTreeMap::new());
        for &plane in list.iter().flat_map(|stage| &stage.planes) {
            let ty = values.ty(plane);
            let free =
                (0..arrays.len()).find(|&at| arrays[at] == ty && busy_until[at] < levels[&plane]);
            let array = free.unwrap_or_else(|| {
                arrays.push(ty);
                busy_until.push(0);
                arrays.len() - 1
            });
            busy_until[array] = last_read[&plane];
            array_of.insert(plane, array);
        }
        let halo = list.iter().map(|stage| stage.halo).fold(halo, Halo::union);
        TileStages {
            list,
            mirrored,
            arrays,
            array_of,
            halo,
        }
    }

    /// Local memory for each pixel of a tile and its halo.
    pub fn pixel_bytes(&self) -> usize {
        self.arrays.iter().map(|ty| ty.bytes()).sum()
    }
}
