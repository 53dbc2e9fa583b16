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
