//! The library, used through its public interface only.

mod audit;
mod defaults;
mod driving;
mod dynamics;
mod robots;
mod simulation;

use std::sync::Arc;

use collision_lab::*;

fn at(x: f64, y: f64, z: f64) -> Pose {
    Pose::from_position([x, y, z]).unwrap()
}

fn cuboid(min: [f64; 3], max: [f64; 3]) -> Arc<Mesh> {
    let corner = |i: usize| [0, 1, 2].map(|k| if i >> k & 1 == 1 { max[k] } else { min[k] });
    let quads =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let faces = quads.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    Mesh::new(&Vec::from_iter((0..8).map(corner)), faces.as_flattened()).unwrap().into()
}

#[test]
fn public_types_can_be_owned_by_another_thread_and_shared_with_it() {
    fn portable<T: Send + Sync + 'static>(_: &T) {}
    let (mesh, scene) = (cuboid([0.0; 3], [1.0; 3]), Scene::load("demo").unwrap());
    let mut query = Query::owned(mesh.clone(), mesh.clone(), &at(3.0, 0.0, 0.0));
    portable(&(World::new(&scene), Workload::from(scene), CollisionWorld::new()));
    portable(&(Object::new(mesh), PairFinder::new(BroadPhaseKind::Auto), Handle::OUTSIDE));
    portable(&query);
    assert_eq!(std::thread::spawn(move || query.closest().distance).join().unwrap(), 2.0);
}

#[test]
fn errors_are_told_apart_by_kind() {
    let not_found = ErrorKind::Io(std::io::ErrorKind::NotFound);
    let refusal =
        |keys: &str| Scene::parse(&format!("version = 1\n[[bodies]]\n{keys}")).unwrap_err();
    assert_eq!(Mesh::load("absent.stl").unwrap_err().kind(), not_found);
    assert_eq!(Scene::load("absent").unwrap_err().kind(), not_found);
    assert_eq!(refusal("mesh = 'absent.stl'").kind(), not_found);
    assert_eq!(refusal("degree = 1000").kind(), ErrorKind::LimitExceeded);
    let typo = refusal("cuont = 1");
    assert_eq!(
        (typo.kind(), typo.place(), typo.message(), typo.help()),
        (
            ErrorKind::InvalidInput,
            Some("scene:3:1"),
            "bodies.cuont: unknown key",
            Some("did you mean `count`?")
        )
    );
}
