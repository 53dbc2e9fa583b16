//! Stable names for objects, whose places in the dense list change as others are removed.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::error::{Error, ErrorKind, Result};

const VACANT: u32 = u32::MAX;

/// Names one object of one [`CollisionWorld`](crate::CollisionWorld) until it is removed. No later
/// object has the same handle, and no other world accepts it, except a clone made while the object
/// was there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Handle {
    pub(super) slot: u32,
    generation: u32,
    world: u32,
}

impl Handle {
    /// Stands for the outside object of [`Against::Object`](crate::Against::Object), in answers and
    /// among the objects that a batch moves.
    pub const OUTSIDE: Self = Self { slot: VACANT, generation: 0, world: 0 };
}

#[derive(Clone)]
struct HandleSlot {
    /// The object's index in the dense list, or [`VACANT`].
    index: u32,
    generation: u32,
    /// The world that the object was added to, of which this one may be a clone.
    world: u32,
}

pub(super) struct HandleTable {
    world: u32,
    slots: Vec<HandleSlot>,
    vacant: Vec<u32>,
}

impl HandleTable {
    /// An empty table, with a number that no other world has.
    pub fn new() -> Self {
        static WORLDS: AtomicU32 = AtomicU32::new(1);
        Self {
            world: WORLDS.fetch_add(1, Ordering::Relaxed),
            slots: Vec::new(),
            vacant: Vec::new(),
        }
    }

    /// A table that accepts this one's handles, and gives out new ones under its own number.
    pub fn fork(&self) -> Self {
        Self { slots: self.slots.clone(), vacant: self.vacant.clone(), ..Self::new() }
    }

    pub fn insert(&mut self, index: usize) -> Handle {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(HandleSlot { index: VACANT, generation: 0, world: self.world });
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize].world = self.world;
        self.relocate(slot, index);
        self.handle(slot)
    }

    pub fn relocate(&mut self, slot: u32, index: usize) {
        self.slots[slot as usize].index = index as u32;
    }

    pub fn remove(&mut self, slot: u32) {
        let HandleSlot { index, generation, .. } = &mut self.slots[slot as usize];
        (*index, *generation) = (VACANT, *generation + 1);
        // A slot that has run out of generations is never used again.
        self.vacant.extend((*generation < u32::MAX).then_some(slot));
    }

    pub fn handle(&self, slot: u32) -> Handle {
        let HandleSlot { generation, world, .. } = self.slots[slot as usize];
        Handle { slot, generation, world }
    }

    pub fn index(&self, handle: Handle) -> Result<usize> {
        let cause = match self.slots.get(handle.slot as usize) {
            Some(slot) if slot.index != VACANT && self.handle(handle.slot) == handle => {
                return Ok(slot.index as usize);
            }
            Some(slot)
                if handle.generation < slot.generation
                    && [self.world, slot.world].contains(&handle.world) =>
            {
                "the handle's object was removed from the world"
            }
            _ => "the handle names no object of this world",
        };
        Err(Error::new(cause).of_kind(ErrorKind::StaleHandle))
    }
}
