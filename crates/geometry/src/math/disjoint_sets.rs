//! Disjoint sets (union-find). A set is named by its least member.

#[derive(Default)]
pub struct DisjointSets(Vec<u32>);

impl DisjointSets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// Starts again with `count` sets of one member.
    pub fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.extend(0..count as u32);
    }

    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b) as usize] = a.min(b);
    }

    /// Each member's set, with the sets numbered from 0 in order, and how many sets there are.
    pub fn numbered(mut self) -> (Vec<u32>, usize) {
        let mut count = 0;
        // A member's parent comes before it, and so already holds its set's number.
        for member in 0..self.0.len() {
            let parent = self.0[member] as usize;
            self.0[member] = if parent == member { count } else { self.0[parent] };
            count += u32::from(parent == member);
        }
        (self.0, count as usize)
    }
}

/// Sets whose members are each either like or unlike the set's first.
pub(crate) struct SignedSets(DisjointSets);

impl SignedSets {
    /// Each member is there twice: as it is, and turned over.
    pub fn new(count: usize) -> Self {
        Self(DisjointSets::new(2 * count))
    }

    /// It does nothing if that would contradict the earlier joins, as on a Möbius strip.
    pub fn join(&mut self, [a, b]: [u32; 2], are_alike: bool) {
        let b = 2 * b + u32::from(!are_alike);
        if self.0.root(2 * a) != self.0.root(b ^ 1) {
            self.0.join(2 * a, b);
            self.0.join(2 * a + 1, b ^ 1);
        }
    }

    /// The set's first member, and 1 if this one is like it or else -1.
    pub fn find(&mut self, member: u32) -> (usize, i32) {
        let root = self.0.root(2 * member);
        (root as usize / 2, if root.is_multiple_of(2) { 1 } else { -1 })
    }
}
