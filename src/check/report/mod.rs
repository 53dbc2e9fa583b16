//! A check's report: one HTML file with the verdict, the inputs, and pictures of each finding.

mod assembly;
mod page;
mod picture;
mod rays;

pub(super) use page::Report;
