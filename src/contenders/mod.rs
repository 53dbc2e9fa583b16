//! The narrow phases that exist to be compared with the library's own: parry's, GJK, the textbook
//! trees and brute force, and the reference that audits them all.

mod brute;
pub(crate) mod detector;
mod enclosure;
mod gjk;
pub(crate) mod kind;
mod model;
mod parry;
pub(crate) mod reference;
#[cfg(test)]
mod size_mismatch_tests;
#[cfg(test)]
mod tests;
mod textbook;
