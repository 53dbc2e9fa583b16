//! A deterministic sample of the AABBs, from which a broad phase tunes itself.

/// About `3·√count` indices spread over `0..count`: enough for some to share a cell.
pub(super) fn sample(count: usize) -> impl Iterator<Item = usize> {
    let stride = (count / (3 * count.isqrt() + 16)).max(1);
    // The jitter keeps a pattern in the AABBs from falling in step with the stride.
    (0..count / stride).map(move |i| i * stride + (i.wrapping_mul(0x9E37_79B9) >> 8) % stride)
}
