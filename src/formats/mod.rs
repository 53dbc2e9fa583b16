//! The files that the program reads and writes, other than scenes and meshes.
//!
//! | Module | Format |
//! |---|---|
//! | `table` | Any delimited table with named columns, read row by row |
//! | `poses` | A table of poses |
//! | `trace` | Every body's AABB in every frame, as CSV or Broadmark's `.aabbs` |
//! | `trajectory` | Every body's state in every step, as CSV or extended XYZ |
//! | `contacts` | Every contact point in every sub-step, as CSV |
//! | `records` | Flat results with named fields, and their CSV form |
//! | `output` | The atomic, single-writer file that all of the writers use |

pub(crate) mod contacts;
pub(crate) mod output;
pub(crate) mod poses;
pub(crate) mod records;
pub(crate) mod table;
pub(crate) mod trace;
pub(crate) mod trajectory;
