//! `schema`: what a scene file may hold, for an editor.

use geometry::error::Result;

use super::outcome::Outcome;

pub(super) fn execute() -> Result<Outcome> {
    super::format::print(&format!("{:#}\n", crate::scene::schema::schema()))?;
    Ok(Outcome::Done)
}
