//! A steady step does not allocate for each body or pair. This file has one test, as the count is
//! for the whole process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use collision_lab::{Scene, World};

struct Counting;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn fifty_steps_of_thousands_of_bodies_allocate_less_than_once_a_step() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for broad_phase in ["auto", "octree", "cube-sap"] {
        let text = format!(
            "version = 1\nbox = 25\nbroad_phase = '{broad_phase}'\n[[bodies]]\ncount = 2200\nshapes = 16"
        );
        let mut world = World::new(&Scene::parse(&text).unwrap()).unwrap();
        let mut run = |steps| {
            pool.install(|| (0..steps).map(|_| world.step().unwrap().contacts).sum::<u64>())
        };
        run(100);
        let before = ALLOCATIONS.load(Relaxed);
        assert!(before > 0 && run(50) > 2000);
        let made = ALLOCATIONS.load(Relaxed) - before;
        assert!(made < 50, "{broad_phase} allocated {made} times");
    }
    let pile = "version = 1\nbox = [12, 6, 12]\ngravity = [0, -9.81, 0]\nresponse = 'impulse'\n\
        sleep = false\n[[bodies]]\ncount = 400\nradius = 0.45\nshapes = 4\ndegree = 5";
    let mut world = World::new(&Scene::parse(pile).unwrap()).unwrap();
    let mut run =
        |steps| pool.install(|| (0..steps).map(|_| world.step().unwrap().contacts).sum::<u64>());
    run(500);
    let before = ALLOCATIONS.load(Relaxed);
    assert!(run(50) > 20_000);
    let made = ALLOCATIONS.load(Relaxed) - before;
    assert!(made < 50, "the pile allocated {made} times");
}
