//! Accounting for the memory that a broad phase holds.

pub(super) fn bytes<T>(vector: &Vec<T>) -> usize {
    vector.capacity() * size_of::<T>()
}
