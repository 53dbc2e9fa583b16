//! Collapses a binary hierarchy of triangle groups into eight-wide nodes at the least cost, by dynamic
//! programming (Ylitie, Karras and Laine 2017).

use super::refine::TriangleGroup;
use crate::math::simd::LANES;

pub(super) struct Hierarchy {
    pub group: TriangleGroup,
    halves: Option<Box<[Self; 2]>>,
    /// The best use of one lane, of two, and so on.
    choices: [Choice; LANES],
}

#[derive(Clone, Copy, Default)]
struct Choice {
    cost: f32,
    /// The lanes that the first half gets, or 0 if the group stays whole in one lane.
    first_lanes: usize,
}

impl Hierarchy {
    pub fn of(group: TriangleGroup) -> Self {
        let mut choices = [Choice::default(); LANES];
        if group.is_leaf() {
            return Self { group, halves: None, choices };
        }
        let [a, b] = group.halves().map(Self::of);
        let divided = |lanes: usize| {
            let all = (1..lanes).map(|first_lanes| Choice {
                cost: a.choices[first_lanes - 1].cost + b.choices[lanes - first_lanes - 1].cost,
                first_lanes,
            });
            all.min_by(|p, q| p.cost.total_cmp(&q.cost))
        };
        choices[LANES - 1] = divided(LANES).expect("eight lanes can be divided");
        let whole = Choice { cost: choices[LANES - 1].cost + group.node_cost(), first_lanes: 0 };
        for lanes in 1..LANES {
            choices[lanes - 1] = divided(lanes).filter(|it| it.cost <= whole.cost).unwrap_or(whole);
        }
        Self { group, halves: Some(Box::new([a, b])), choices }
    }

    pub fn is_leaf(&self) -> bool {
        self.halves.is_none()
    }

    /// The children of its node. A leaf is its own only child.
    pub fn children(&self) -> Vec<&Self> {
        let mut children = Vec::with_capacity(LANES);
        self.fill(LANES, &mut children);
        children
    }

    fn fill<'a>(&'a self, lanes: usize, children: &mut Vec<&'a Self>) {
        match (&self.halves, self.choices[lanes - 1].first_lanes) {
            (Some(halves), first_lanes @ 1..) => {
                halves[0].fill(first_lanes, children);
                halves[1].fill(lanes - first_lanes, children);
            }
            _ => children.push(self),
        }
    }
}
