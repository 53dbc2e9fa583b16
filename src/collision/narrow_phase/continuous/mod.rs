//! Continuous collision detection: the first time at which two moving meshes come within a gap.
//!
//! The descent of both BVHs rules out the times at which two volumes or triangles cannot be that near.
//! Conservative advancement then follows each pair of triangles that is left.

mod advance;
mod course;

use super::{ClosestPoints, Scratch, TestCounts};
pub(crate) use course::{Course, Gap, Mover};
pub(super) use course::{Instant, Stray};

/// The meshes together turn by at most this many radians in one slice of time, so that their motion is
/// nearly linear there.
const SLICE_ANGLE: f64 = 0.5;

/// When and where two triangles come within the gap.
#[derive(Clone, Copy)]
pub(crate) struct Meeting {
    pub time: f64,
    /// In the first mesh's coordinates at that time.
    pub points: ClosestPoints,
    pub is_resolved: bool,
}

impl Default for Meeting {
    fn default() -> Self {
        Self { time: 0.0, points: Default::default(), is_resolved: true }
    }
}

impl Scratch {
    /// The first meeting of the surfaces, up to the time `limit`. If it `is_repeatable`, one after time
    /// 0 has the same bits at every SIMD level, which costs a little more.
    pub fn first_meeting_on(
        &mut self,
        course: &Course,
        limit: f64,
        is_repeatable: bool,
        counts: &mut TestCounts,
    ) -> Option<Meeting> {
        let [first, last] = course.span;
        let slices = (course.total_angle() * (last - first) / SLICE_ANGLE).ceil().max(1.0);
        let boundary =
            |at: f64| if at == slices { last } else { first + (last - first) * at / slices };
        let spans = (0..slices as u32).map(|at| [at, at + 1].map(|it| boundary(it.into())));
        spans.take_while(|span| span[0] <= limit).find_map(|slice| {
            let mut best: Option<([u32; 2], Meeting)> = None;
            let mut visit = |faces: [u32; 2], [from, to]: [f64; 2]| {
                let until = best.map_or(limit, |it| it.1.time);
                // f32 chose `from`. So a repeatable meeting is found again from the start of the slice.
                let mut met = course.advance(faces, [from, to.min(until)], slice[1], is_repeatable);
                if is_repeatable && met.is_some() {
                    met = course.advance(faces, [slice[0], until.min(slice[1])], slice[1], false);
                }
                let is_first = |met: &Meeting| {
                    best.is_none_or(|(others, best)| (met.time, faces) < (best.time, others))
                };
                best = met.filter(is_first).map(|met| (faces, met)).or(best);
                match best {
                    Some((_, met)) if met.time == 0.0 => -1.0,
                    _ => best.map_or(limit, |it| it.1.time),
                }
            };
            self.faces_on_course(course, [slice[0], slice[1].min(limit)], counts, &mut visit);
            best.map(|it| it.1)
        })
    }
}
