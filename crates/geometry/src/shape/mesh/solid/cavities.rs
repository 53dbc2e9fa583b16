//! Tells cavities from mirrored parts, both of which face inwards.
//!
//! A cavity lies wholly within the solid. Any other shell that faces inwards is turned over, with all the
//! shells that it contains.

use super::cells::{Buried, cut};
use super::shells::{Sample, Shell, Shells, Sides};
use crate::bvh::aabb_tree::AabbTree;

fn faces_inwards(shell: &Shell) -> bool {
    f64::from(shell.sign) * shell.volume < 0.0
}

/// The winding numbers just inside a shell, and just outside it.
fn inside_and_outside(shell: &Shell, sides: Sides) -> [i32; 2] {
    if shell.volume < 0.0 { [sides.front, sides.back] } else { [sides.back, sides.front] }
}

pub(super) fn turn_mirrored_shells(shells: &mut Shells) {
    let kept = (0..shells.list.len()).filter(|&number| shells.list[number].sign != 0);
    let mut order: Vec<usize> = kept.collect();
    if order.iter().all(|&number| faces_inwards(&shells.list[number])) {
        return order.into_iter().for_each(|number| shells.list[number].sign = -1);
    } else if !shells.list.iter().any(faces_inwards) {
        return;
    }
    order.sort_by(|&a, &b| shells.list[b].volume.abs().total_cmp(&shells.list[a].volume.abs()));
    let mut samples: Vec<Vec<Sample>> = vec![Vec::new(); shells.list.len()];
    for cell in cut(shells, Buried::Keep).cells {
        samples[shells.of_face[cell.face as usize] as usize]
            .push(shells.sample(cell.face, cell.point));
    }
    let tree = AabbTree::new(&Vec::from_iter(order.iter().map(|&number| shells.list[number].aabb)));
    let mut is_decided = vec![false; shells.list.len()];
    for &number in &order {
        is_decided[number] = true;
        let shell = shells.list[number].clone();
        if !faces_inwards(&shell) {
            continue;
        }
        // A smaller shell that faces inwards may yet be turned over.
        let weight = |other: u32, it: &Shell| {
            if is_decided[other as usize] || !faces_inwards(it) { it.sign } else { 0 }
        };
        let mut has_solid_around = false;
        let sticks_out = samples[number].iter().any(|sample| {
            let [inside, outside] =
                inside_and_outside(&shell, shells.weighted_sides(sample, weight));
            has_solid_around |= outside > 0;
            inside < 0
        });
        if has_solid_around && !sticks_out {
            continue;
        }
        shells.list[number].sign *= -1;
        tree.any(&|aabb| aabb.overlaps(&shell.aabb), &mut |at| {
            let other = shells.list[order[at]].clone();
            let is_inside = |sample| {
                let only_this = |it: u32, _: &Shell| i32::from(it as usize == number);
                inside_and_outside(&other, shells.weighted_sides(sample, only_this))[0] != 0
            };
            let is_smaller = other.volume.abs() < shell.volume.abs() * (1.0 - 1e-9);
            if is_smaller && samples[order[at]].iter().all(is_inside) {
                shells.list[order[at]].sign *= -1;
            }
            false
        });
    }
}
