//! `schema`: what a scene file may hold, for an editor.

use super::outcome::Outcome;
use crate::base::error::Result;

pub(super) fn execute() -> Result<Outcome> {
    super::format::print(&format!("{:#}\n", crate::scene::schema::schema()))?;
    Ok(Outcome::Done)
}
