use geometry::math::Vec3;
use geometry::math::aabb::Aabb;

use super::drawing::Pen;
use super::palette::Rgb;
use super::*;
use crate::scene::{Scene, picture};
use crate::sim::particle::Particle;
use crate::sim::world::World;

/// Balls of radius 1 at these places, in an arena that is drawn at its own size.
fn balls(top: &str, places: &[[f64; 3]]) -> Scene {
    let group = |at| format!("[[bodies]]\nposition = {at:?}\nradius = 1\njaggedness = 0\n");
    let text = format!("version = 1\n{top}\n{}", places.iter().map(group).collect::<String>());
    Scene::parse(&text).unwrap()
}

fn draw(scene: &Scene, style: &DrawStyle) -> Drawing {
    let world = World::new(scene).unwrap();
    DebugDrawer::new(&scene.spec, &world).draw(&world, style).unwrap()
}

fn drawn(scene: &Scene, overlay: Overlay, level: u32) -> Drawing {
    let style = DrawStyle { overlays: vec![overlay], level, ..DrawStyle::default() };
    draw(scene, &style)
}

fn lines(drawing: &Drawing, color: Rgb) -> Vec<[[f32; 3]; 2]> {
    drawing.lines.iter().filter(|line| line.1.color == color).map(|line| line.0).collect()
}

fn body_colors(drawing: &Drawing) -> Vec<Rgb> {
    drawing.instances.iter().flatten().map(|instance| instance.color).collect()
}

/// The second hides the overlap of the others from `adjacent-sap`.
const HIDDEN: [[f64; 3]; 3] = [[0.0; 3], [0.5, 3.5, 0.0], [1.5, 0.0, 0.0]];

#[test]
fn pairs_are_drawn_as_false_positives_overlaps_or_false_negatives() {
    let counts = |phase: &str| {
        let drawing =
            drawn(&balls(&format!("broad_phase = '{phase}'"), &HIDDEN), Overlay::Pairs, 0);
        [palette::SKY, palette::INK, palette::RED].map(|color| lines(&drawing, color))
    };
    let touching = vec![[[0.0; 3], [1.5, 0.0, 0.0]]];
    let [false_positives, overlapping, missed] = counts("none");
    assert_eq!((false_positives.len(), &overlapping, missed.len()), (2, &touching, 0));
    assert_eq!(counts("grid"), [vec![], touching.clone(), vec![]]);
    assert_eq!(counts("adjacent-sap"), [vec![], vec![], touching]);
}

#[test]
fn contacts_are_marked_and_their_crossing_triangles_lie_where_the_spheres_meet() {
    let drawing = drawn(&balls("", &HIDDEN), Overlay::Contacts, 0);
    assert_eq!(body_colors(&drawing), [palette::ORANGE, palette::GREY, palette::ORANGE]);
    for (color, center) in [(palette::INK, 0.0), (palette::SKY, 1.5)] {
        let corners = lines(&drawing, color).concat();
        assert!(corners.len() >= 36);
        for [x, y, z] in corners {
            assert!(((x - center).hypot(y).hypot(z) - 1.0).abs() < 1e-5 && (x - 0.75).abs() < 0.6);
        }
    }
}

#[test]
fn a_body_in_two_octants_is_grey_and_each_octant_has_its_own_colour() {
    let corner = |bits: usize| [0, 1, 2].map(|k| if bits >> k & 1 == 1 { 3.0 } else { -3.0 });
    let places: Vec<_> = (0..8).map(corner).chain([[0.5, 3.0, 3.0]]).collect();
    let scene = balls("", &places);
    let style = DrawStyle { coloring: Coloring::Octant, ..DrawStyle::default() };
    let colors = body_colors(&draw(&scene, &style));
    assert_eq!(std::collections::HashSet::<_>::from_iter(&colors).len(), 9);
    assert_eq!(colors[8], palette::GREY);
    assert_eq!(drawn(&scene, Overlay::Octree, 0).lines.len(), 8 * 12);
}

#[test]
fn intervals_that_overlap_are_in_different_lanes() {
    let drawing =
        drawn(&balls("", &[[0.0; 3], [1.0, 3.0, 0.0], [3.5, 0.0, 0.0]]), Overlay::Intervals, 0);
    let along_x: Vec<_> =
        drawing.lines[..3].iter().map(|([from, to], _)| (from[0], to[0], from[2])).collect();
    assert_eq!(along_x, [(-1.0, 1.0, 5.2), (0.0, 2.0, 5.4), (2.5, 4.5, 5.2)]);
}

#[test]
fn every_level_of_the_bvh_holds_every_vertex() {
    let scene = Scene::load("tori").unwrap();
    let world = World::new(&scene).unwrap();
    let placed = world.rigid().colliders()[0].placed_mesh();
    let mut counts = Vec::new();
    for level in [0, 1, 2, 99] {
        let drawing = drawn(&scene, Overlay::Bvh, level);
        counts.push(drawing.lines.len() / 12);
        for vertex in &placed.mesh.vertices {
            let at = (placed.position + placed.rotation * vertex * placed.scale) * drawing.zoom;
            // An OBB's first three edges share a corner.
            let holds = |edges: &[([[f32; 3]; 2], Pen)]| {
                edges[..3].iter().all(|(ends, _)| {
                    let [from, to] = ends.map(|end| Vec3::from(end.map(f64::from)));
                    let along = (at - from).dot(&(to - from).normalize());
                    (-1e-3..=(to - from).norm() + 1e-3).contains(&along)
                })
            };
            assert!(drawing.lines.chunks(12).any(holds), "level {level}");
        }
    }
    assert!(counts[0] == 1 && counts[0] < counts[1] && counts[1] < counts[2], "{counts:?}");
}

#[test]
fn a_ray_picks_the_nearest_mesh_it_meets() {
    let world =
        World::new(&balls("", &[[0.0, 0.0, -3.0], [0.0, 0.0, 3.0], [3.0, 0.0, 0.0]])).unwrap();
    let from =
        |x: f64, z: f64| pick(world.rigid(), Vec3::new(x, 0.1, z), -Vec3::z()).map(|hit| hit.0);
    assert_eq!(
        [from(0.1, 9.0), from(0.1, 0.0), from(3.1, 9.0), from(1.5, 9.0)],
        [Some(1), Some(0), Some(2), None]
    );
}

#[test]
fn bodies_that_share_shapes_are_instances_of_a_few_models() {
    let scene =
        Scene::parse("version = 1\nbox = 99\n[[bodies]]\ncount = 3000\nshapes = 3").unwrap();
    let drawing = drawn(&scene, Overlay::Grid, 0);
    assert_eq!(drawing.instances.iter().map(Vec::len).collect::<Vec<_>>(), [1000; 3]);
    assert!((2000 * 12..=3000 * 12).contains(&drawing.lines.len()));
}

#[test]
fn a_picture_is_read_by_its_content_and_covers_the_pile_unstretched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("picture.PNG");
    let name = path.to_str().unwrap();
    // Red and green above blue, between margins that a square pile crops.
    let paint = |x, y| match (x, y) {
        (..32 | 96.., _) => [255; 3],
        (_, 32..) => [0, 0, 255],
        (..64, _) => [255, 0, 0],
        _ => [0, 255, 0],
    };
    let source = image::RgbImage::from_fn(128, 64, |x, y| image::Rgb(paint(x, y)));
    let places = [[-9.0, -9.0], [9.0, 9.0], [-5.0, 5.0], [5.0, 5.0], [5.0, -5.0]];
    let particle = |(&[x, y], id): (&[f64; 2], u32)| Particle {
        id,
        position: Vec3::new(x, y, 0.0),
        ..Particle::default()
    };
    let pile: Vec<_> = places.iter().zip((0..5).rev()).map(particle).collect();
    for format in [image::ImageFormat::Png, image::ImageFormat::Jpeg] {
        source.save_with_format(&path, format).unwrap();
        let colors = particles::picture_colors(&picture::load(name).unwrap(), &pile);
        assert_eq!(
            [2, 1, 0].map(|id| colors[id].map(|level| level / 128)),
            [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
        );
    }
    source.save_with_format(&path, image::ImageFormat::Png).unwrap();
    for bytes in [&std::fs::read(&path).unwrap()[..60], b"words", b""] {
        std::fs::write(&path, bytes).unwrap();
        assert!(picture::load(name).unwrap_err().to_string().starts_with(name));
    }
}

fn style_of(overlay: Overlay) -> DrawStyle {
    DrawStyle { overlays: vec![overlay], ..DrawStyle::default() }
}

/// The world after these steps, with a drawer that has followed them.
fn followed(scene: &Scene, style: &DrawStyle, steps: u64, linger: u64) -> (World, DebugDrawer) {
    let mut world = World::new(scene).unwrap();
    let mut drawer = DebugDrawer::new(&scene.spec, &world);
    drawer.recent.set_linger(linger, &world);
    (0..steps).for_each(|_| _ = drawer.recent.step(&mut world, style).unwrap());
    (world, drawer)
}

#[test]
fn a_traversal_makes_the_tests_that_the_narrow_phase_counts_and_ends_as_it_does() {
    let mut ways = std::collections::BTreeSet::new();
    for kind in ["mesh", "sphere-tree", "aabb-tree", "obb-tree"] {
        for (radius, x) in [
            (2.0, 0.9),
            (2.0, 3.6),
            (2.0, 3.75),
            (2.0, 3.9),
            (0.05, 1.8),
            (0.05, 1.95),
            (0.05, 2.0),
        ] {
            let text = format!(
                "version = 1\nbox = 20\nnarrow_phase = '{kind}'\naabb_test = false\nbroad_phase = 'none'\nbodies = [\
                 {{radius = 2, jaggedness = 0, position = [0, 0, 0], at_rest = true}}, \
                 {{radius = {radius}, position = [{x}, 0.1, 0], at_rest = true}}]"
            );
            let mut world = World::new(&Scene::parse(&text).unwrap()).unwrap();
            let (stages, stats) = (world.rigid().traversal([0, 1]), world.step().unwrap());
            let is_hit = stages.last().unwrap().is_hit == Some(true);
            assert!(is_hit == (stats.contacts == 1) || (radius < 1.0 && !is_hit), "{kind} {x}");
            if kind == "mesh" {
                ways.extend(stages.iter().map(|it| it.what));
            } else {
                let exact = stages.iter().filter(|it| it.is_hit.is_some()).count();
                let counted = [stats.volume_tests, stats.triangle_tests].map(|it| it as usize);
                assert_eq!([stages.len() - exact, exact], counted, "{kind} {x}");
            }
        }
    }
    for words in ["lens", "other tree", "large mesh", "exact"] {
        assert!(ways.iter().any(|it| it.contains(words)), "{words}: {ways:?}");
    }
}

#[test]
fn a_traversal_ends_on_two_red_triangles_where_the_spheres_meet() {
    let scene = balls("narrow_phase = 'obb-tree'", &HIDDEN);
    let last = draw(&scene, &style_of(Overlay::Traversal));
    let corners = lines(&last, palette::RED).concat();
    assert!(corners.len() == 12 && corners.iter().all(|it| (it[0] - 0.75).abs() < 0.6));
    assert!(
        last.legend[0].contains("bodies 0 and 2")
            && last.instances.iter().flatten().all(|it| it.opacity < 1.0)
    );
    let first = draw(&scene, &DrawStyle { stage: Some(0), ..style_of(Overlay::Traversal) });
    assert_eq!(
        [palette::SKY, palette::ORANGE, palette::RED].map(|it| lines(&first, it).len()),
        [12, 12, 0]
    );
}

#[test]
fn a_sweep_keeps_the_active_list_and_puts_each_label_above_its_interval() {
    let at = |stage| draw(&balls("", &HIDDEN), &DrawStyle { stage, ..style_of(Overlay::Sweep) });
    let lists: Vec<_> =
        (0..6).map(|stage| at(Some(stage)).legend[1].replace("active list: ", "")).collect();
    assert_eq!(lists, ["0", "0, 1", "0, 1, 2", "1, 2", "2", "empty"]);
    let busiest = at(None);
    assert!(busiest.legend[2].starts_with("3 pairs tested (blue), 1 overlapping"));
    assert!(
        lines(&busiest, palette::YELLOW).concat().iter().all(|end| (end[0] - 0.5).abs() < 1e-5)
    );
    for (both, place) in busiest.labels.chunks(2).zip(HIDDEN) {
        assert!(both.iter().all(|it| (f64::from(it.position[0]) - place[0]).abs() < 1e-5));
    }
}

#[test]
fn a_contact_between_two_frames_is_shown_in_the_second() {
    let (scene, style) = (Scene::load("head-on").unwrap(), style_of(Overlay::Contacts));
    let mut plain = World::new(&scene).unwrap();
    while plain.step().unwrap().contacts == 0 {}
    for (linger, color) in [(0, palette::GREY), (9, palette::ORANGE)] {
        let (world, drawer) = followed(&scene, &style, plain.steps_done + 8, linger);
        let drawing = drawer.draw(&world, &style).unwrap();
        assert_eq!(
            (body_colors(&drawing), drawing.lines.is_empty()),
            (vec![color; 2], linger == 0)
        );
    }
}

#[test]
fn trails_mark_where_a_bullet_tunnels_and_leave_the_motion_alone() {
    let (mut scene, style) = (Scene::load("bullet").unwrap(), style_of(Overlay::Trails));
    for (continuous, marks) in [(false, 1), (true, 0)] {
        scene.set("continuous", continuous).unwrap();
        let (world, drawer) = followed(&scene, &style, 12, 0);
        let red = lines(&drawer.draw(&world, &style).unwrap(), palette::RED);
        assert!(red.len() == 3 * marks && red.concat().iter().all(|end| end[0].abs() < 0.5));
        assert_eq!(
            world.state_hash(),
            followed(&scene, &DrawStyle::default(), 12, 0).0.state_hash()
        );
    }
}

#[test]
fn a_resting_cube_has_a_point_at_each_corner_and_is_dimmed_once_asleep() {
    let text = "version = 1\nresponse = 'impulse'\ngravity = [0, -10, 0]\n[[bodies]]\nshape = 'box'\n\
                size = [2, 2, 2]\nposition = [0, -4, 0]\nat_rest = true";
    let (scene, style) = (Scene::parse(text).unwrap(), style_of(Overlay::Manifolds));
    let [awake, asleep] = [5, 300].map(|steps| {
        let (world, drawer) = followed(&scene, &style, steps, 0);
        drawer.draw(&world, &style).unwrap()
    });
    let normals = lines(&awake, palette::GREEN);
    assert!(normals.len() == 4 && awake.labels.len() == 4);
    for [from, to] in normals {
        assert!(
            Vec3::from(from.map(|it| f64::from(it.abs())))
                .metric_distance(&Vec3::new(1.0, 5.0, 1.0))
                < 0.02
                && to[1] > from[1]
        );
    }
    assert_eq!(body_colors(&asleep), [asleep.theme.dimmed(body_colors(&awake)[0])]);
}

#[test]
fn an_arrow_is_the_distance_covered_in_the_time_that_the_legend_gives() {
    let drawing = draw(&Scene::load("head-on").unwrap(), &style_of(Overlay::Velocities));
    assert!(drawing.legend[0].contains("in 1"), "{:?}", drawing.legend);
    let shafts: Vec<_> = drawing.lines.iter().step_by(5).map(|it| it.0.map(|end| end[0])).collect();
    assert_eq!(shafts, [[-3.0, -1.0], [3.0, 2.0]]);
}

#[test]
fn a_grid_of_many_cells_is_drawn_whole_as_long_lines() {
    let cell = |at: u32| [at % 200, at / 200].map(f64::from);
    let cells: Vec<_> = (0..40_000)
        .map(cell)
        .map(|[x, y]| Aabb::new([x, y, 0.0], [x + 1.0, y + 1.0, 0.0]))
        .collect();
    let mut drawing =
        Drawing::new([].into(), &Aabb::new([0.0; 3], [200.0, 200.0, 0.0]), palette::Theme::Dark);
    broad::cells(&mut drawing, "grid", &cells, palette::GREEN);
    let length = |[from, to]: [[f32; 3]; 2]| to[0] - from[0] + to[1] - from[1];
    assert!(drawing.lines.len() == 2 * 201 && drawing.lines.iter().all(|it| length(it.0) == 10.0));
}

#[test]
fn every_arrow_in_a_pyramid_points_up_and_those_on_the_floor_carry_its_weight() {
    let (scene, style) = (Scene::load("pyramid").unwrap(), style_of(Overlay::Manifolds));
    let (world, drawer) = followed(&scene, &style, 5, 0);
    let drawing = drawer.draw(&world, &style).unwrap();
    let shafts = Vec::from_iter(lines(&drawing, palette::YELLOW).into_iter().step_by(5));
    // Six cubes stand on the floor, and each of the other fifteen on two cubes.
    assert!(shafts.len() == 36 && shafts.iter().all(|[from, to]| to[1] > from[1]));
    let lift = |height: f32| -> f32 {
        let level = shafts.iter().filter(|[from, _]| (from[1] - height * 12.5).abs() < 0.01);
        level.map(|[from, to]| to[1] - from[1]).sum()
    };
    assert!((lift(-0.2) / lift(0.05) - 21.0).abs() < 1.0);
    assert!(lines(&drawing, palette::RED).is_empty());
}

#[test]
fn a_trail_marks_the_steps_on_either_side_of_a_wall_that_was_missed() {
    let mut scene = Scene::load("bullet").unwrap();
    scene.set("continuous", false).unwrap();
    let style = style_of(Overlay::Trails);
    let (world, drawer) = followed(&scene, &style, 10, 0);
    let drawing = drawer.draw(&world, &style).unwrap();
    let marks = lines(&drawing, palette::INK);
    assert_eq!(marks.len(), 30);
    for (step, [from, to]) in (0..).zip(marks.into_iter().step_by(3)) {
        let x = f64::from(from[0] + to[0]) / 2.0 / drawing.zoom;
        assert!((x - (-5.0 + 0.75 * f64::from(step))).abs() < 1e-5, "step {step}: {x}");
    }
}

#[test]
fn a_small_body_is_framed_until_it_has_crossed_much_of_the_arena() {
    let text =
        "version = 1\n[[bodies]]\nradius = 0.025\nposition = [-4, 0, 0]\nvelocity = [1, 0, 0]";
    let scene = Scene::parse(text).unwrap();
    let (mut world, mut framing) = (World::new(&scene).unwrap(), Framing::default());
    let drawer = DebugDrawer::new(&scene.spec, &world);
    let mut changes = 0;
    for step in 0..400 {
        let drawing = drawer.draw(&world, &DrawStyle::default()).unwrap();
        changes += usize::from(framing.include(&drawing));
        let [low, high] = framing.corners().unwrap_or([[-5.0; 3], [5.0; 3]]);
        let x = -4.0 + 0.01 * step as f32;
        assert!(low[0] < x - 0.025 && x + 0.025 < high[0] && (step > 0 || high[0] - low[0] < 0.1));
        world.step().unwrap();
    }
    assert!(framing == Framing::Arena && changes < 25, "{changes}");
    let drawing = drawer.draw(&world, &DrawStyle::default()).unwrap();
    framing.fit(&drawing, false);
    assert!(framing.corners().is_some_and(|[low, high]| high[0] - low[0] < 0.1));
    framing.fit(&drawing, false);
    assert_eq!(framing, Framing::Arena);
}

#[test]
fn every_stage_of_a_traversal_marks_nodes_of_two_whole_trees() {
    for kind in ["obb-tree", "mesh"] {
        let mut scene = Scene::load("head-on").unwrap();
        scene.set("narrow_phase", kind).unwrap();
        let mut style = style_of(Overlay::Traversal);
        let (world, drawer) = followed(&scene, &style, 123, 0);
        let count = drawer.draw(&world, &style).unwrap().stage.unwrap()[1];
        for stage in 1..count {
            style.stage = Some(stage);
            let Diagram { edges, dots } = drawer.draw(&world, &style).unwrap().diagram.unwrap();
            let of_width = |width| dots.iter().filter(move |it| it.1.width == width);
            assert_eq!(edges.len() + 2, of_width(6.0).count());
            assert!(of_width(12.0).all(|mark| of_width(6.0).any(|node| node.0 == mark.0)));
            let sides = Vec::from_iter(of_width(12.0).map(|it| it.0[0] > 0.5));
            assert!(kind == "mesh" || sides == [false, true], "{kind}, stage {stage}");
            let is_hit = of_width(12.0).filter(|it| it.1.color == palette::RED).count() == 2;
            assert_eq!(is_hit, stage == count - 1, "{kind}, stage {stage}");
        }
    }
}
