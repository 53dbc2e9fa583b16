use std::path::Path;

use super::*;

fn controller(scene: impl AsRef<Path>) -> Controller {
    let source = SceneSource::new(scene.as_ref(), Vec::new());
    let scene = source.load().unwrap();
    Controller::new(source, scene, DrawStyle::default(), true, None, &mut |_| Ok(())).unwrap()
}

fn set(key: &'static str, value: &str) -> Command {
    Command::Set(key, value.into())
}

fn problem(controller: &Controller) -> String {
    controller.status.outcome.clone().unwrap().unwrap_err().to_string()
}

#[test]
fn switching_complete_broad_phases_leaves_the_motion_that_of_a_plain_run() {
    let (mut live, mut plain) =
        (controller("dense"), World::new(&Scene::load("dense").unwrap()).unwrap());
    for phase in ["octree", "none", "sap", "bvh"] {
        live.execute(set("broad_phase", phase));
        for _ in 0..10 {
            live.execute(Command::Step);
            plain.step().unwrap();
        }
    }
    assert_eq!(live.frame().unwrap().state_hash, plain.state_hash());
    let samples = &live.status.samples;
    assert!(samples[15].stats.candidate_pairs == samples[15].stats.possible_pairs);
    assert!(samples[25].stats.candidate_pairs < samples[25].stats.possible_pairs);
}

#[test]
fn a_diverged_step_is_undone_and_shown_until_the_scene_is_reset() {
    let mut live = controller("head-on");
    (0..3).for_each(|_| live.execute(Command::Step));
    let hash_before_failure = live.world.state_hash();
    live.world.rigid_mut().bodies[1].velocity.x = f64::NAN;
    live.execute(Command::Step);
    assert_eq!(live.frame().unwrap().state_hash, hash_before_failure);
    assert!(problem(&live).contains(&format!("diverged in step {}", live.world.steps_done + 1)));
    live.execute(Command::Reset);
    assert!(live.status.outcome.is_none());
}

#[test]
fn stepping_back_retraces_every_step_even_across_a_change_of_physics() {
    let (mut live, mut hashes) = (controller("gravity"), Vec::new());
    for step in 0..60 {
        match step {
            20 => live.execute(set("integrator", "euler")),
            40 => live.execute(set("narrow_phase", "sphere")),
            _ => {}
        }
        hashes.push(live.world.state_hash());
        live.execute(Command::Step);
        // As if the steps were slow, so that states are kept between the changes too.
        live.history.stepped(&live.world, Duration::from_millis(10));
    }
    while let Some(hash) = hashes.pop() {
        live.execute(Command::StepBack);
        assert_eq!((live.world.steps_done, live.world.state_hash()), (hashes.len() as u64, hash));
    }
    live.execute(Command::StepBack);
    assert_eq!(live.world.steps_done, 0);
    assert_eq!(format!("{:?}", live.world.settings), format!("{:?}", live.scene.spec.settings()));
}

#[test]
fn a_switch_of_response_leaves_each_mesh_where_it_was_and_a_reset_starts_as_run_does() {
    let mut live = controller("demo");
    let origins = |live: &Controller| {
        let rigid = live.world.rigid();
        rigid.colliders().iter().map(|body| body.placed().position).collect::<Vec<_>>()
    };
    let before = origins(&live);
    live.execute(set("response", "impulse"));
    assert!(origins(&live).iter().zip(&before).all(|(a, b)| (a - b).norm() < 1e-12));
    live.execute(Command::Step);
    live.execute(Command::Reset);
    assert_eq!(live.world.state_hash(), World::new(&live.scene).unwrap().state_hash());
}

#[test]
fn an_edit_reloads_and_a_mistake_is_shown_while_the_last_good_scene_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    let write =
        |line: &str| std::fs::write(&path, format!("version = 1\n[[bodies]]\n{line}")).unwrap();
    write("count = 3");
    let mut live = controller(&path);
    let settle = |live: &mut Controller| [(); 3].map(|()| live.follow_file());
    assert_eq!(settle(&mut live), [false; 3]);
    write("count = 12");
    assert_eq!(settle(&mut live), [false, true, false]);
    for (line, words) in [("cuont = 5", "mine.toml:3:1: bodies.cuont"), ("count = 900", "apart")] {
        live.execute(Command::Step);
        write(line);
        settle(&mut live);
        assert!(problem(&live).contains(words), "{}", problem(&live));
    }
    live.execute(set("bodies.degree", "1"));
    assert!(problem(&live).contains("bodies.degree"));
    assert_eq!((live.world.count(), live.world.steps_done), (12, 2));
}

#[test]
fn a_saved_scene_runs_as_the_panel_set_it_and_overwrites_nothing() {
    let (folder, mut live) = (tempfile::tempdir().unwrap(), controller("demo"));
    let path = folder.path().join("saved.toml");
    live.execute(set("bodies.count", "7"));
    live.execute(set("seed", "5"));
    live.execute(Command::Save(path.clone()));
    let saved = || World::new(&Scene::load(&path).unwrap()).unwrap().state_hash();
    let hash = live.world.state_hash();
    assert_eq!((saved(), live.world.count()), (hash, 7));
    live.execute(set("seed", "6"));
    live.execute(Command::Save(path.clone()));
    assert!(problem(&live).contains("exists") && saved() == hash);
}

#[test]
fn running_to_a_contact_pauses_at_the_first_step_that_has_one() {
    let (mut live, mut plain) =
        (controller("head-on"), World::new(&Scene::load("head-on").unwrap()).unwrap());
    while plain.step().unwrap().contacts == 0 {}
    live.execute(Command::RunToContact);
    while live.play(Duration::ZERO) {}
    assert!(live.status.paused && live.world.steps_done == plain.steps_done);
}

#[test]
fn gravity_and_the_time_step_change_under_a_moving_scene_and_outdate_its_counts() {
    let mut live = controller("head-on");
    live.execute(Command::Step);
    for (key, value) in
        [("gravity", "[0, -4, 0]"), ("dt", "0.05"), ("substeps", "5"), ("continuous", "true")]
    {
        live.execute(set(key, value));
    }
    assert_ne!(live.status.samples[0].revision, live.status.revision);
    live.execute(Command::Step);
    assert!(
        live.world.steps_done == 2 && (live.world.rigid().bodies[0].velocity.y + 0.2).abs() < 1e-12
    );
    live.execute(Command::Open(Some("demo")));
    assert_eq!(live.frame().unwrap().name, "demo");
    live.execute(Command::Open(None));
    assert_eq!(live.world.state_hash(), controller("head-on").world.state_hash());
}

/// From far along z, through a point.
fn ray_through(point: Vec3) -> CursorRay {
    CursorRay { origin: point + Vec3::z() * 100.0, direction: -Vec3::z() }
}

fn position(live: &Controller, body: usize) -> Vec3 {
    live.world.rigid().colliders()[body].pose.position
}

#[test]
fn a_dragged_body_follows_the_cursor_and_a_click_moves_nothing() {
    let mut live = controller("pyramid");
    let (top, hash) = (position(&live, 20), live.world.state_hash());
    live.execute(Command::Grab(ray_through(top)));
    live.execute(Command::Release);
    assert_eq!((live.world.state_hash(), live.status.empty_grabs), (hash, 0));
    live.execute(Command::Grab(ray_through(top + Vec3::x())));
    assert_eq!(live.status.empty_grabs, 1);

    live.execute(Command::Grab(ray_through(top)));
    let aside = top + Vec3::new(0.1, 0.05, 0.0);
    live.execute(Command::Drag(ray_through(aside)));
    assert!((position(&live, 20) - aside).norm() < 1e-9);
    live.execute(Command::PlayOrPause);
    live.execute(Command::Drag(ray_through(aside + Vec3::x())));
    (0..100).for_each(|_| live.step().unwrap());
    // It is held against gravity, and stops at the wall.
    assert!((position(&live, 20) - Vec3::new(0.275, aside.y, aside.z)).norm() < 2e-3);
    live.execute(Command::Release);
    (0..10).for_each(|_| live.step().unwrap());
    assert!(position(&live, 20).y < aside.y - 0.02);
}

#[test]
fn stepping_back_retraces_drags_throws_and_changes_of_material() {
    for scene in ["pyramid", "gravity"] {
        let (mut live, mut hashes) = (controller(scene), Vec::new());
        let count = live.world.count();
        for step in 0..40 {
            let at = position(&live, 20);
            match step {
                5 => live.execute(Command::Grab(ray_through(at))),
                6 => live.execute(Command::Drag(ray_through(at * 0.8))),
                15 => live.execute(Command::Release),
                10 | 25 => live.execute(Command::Throw(ray_through(at))),
                30 => live.execute(set("bodies.friction", "0.1")),
                _ => {}
            }
            hashes.push(live.world.state_hash());
            live.execute(Command::Step);
            if step % 7 == 0 {
                live.history.stepped(&live.world, Duration::from_secs(1));
            }
        }
        assert_eq!(live.frame().unwrap().drawing.instances.iter().flatten().count(), count + 2);
        while let Some(hash) = hashes.pop() {
            live.execute(Command::StepBack);
            assert_eq!(live.frame().unwrap().state_hash, hash, "{scene} at {}", hashes.len());
        }
        assert!(live.status.outcome.is_none() && live.world.count() == count);
    }
}

#[test]
fn restitution_changes_under_a_running_scene() {
    let energy_after = |restitution: &str| {
        let mut live = controller("head-on");
        live.execute(set("response", "impulse"));
        live.execute(Command::Step);
        live.execute(set("bodies.restitution", restitution));
        assert_eq!(live.world.steps_done, 1);
        (0..150).for_each(|_| live.execute(Command::Step));
        live.world.energy()
    };
    assert!(energy_after("1") > 1.2 * energy_after("0"));
}
