//! The options of the commands that draw.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::base::error::Error;
use crate::base::named::Named;
use crate::viewer::debug_draw::{Coloring, DrawStyle, Overlay, Viewpoint};

#[derive(clap::Args)]
#[command(next_help_heading = "Picture")]
pub(super) struct StyleOptions {
    /// How to colour the bodies
    #[arg(long, value_name = "WHAT", default_value = "scene", ignore_case = true, value_parser = named::<Coloring>())]
    color_by: Coloring,
    /// Debug-draw overlays to show, as a comma-separated list
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true, value_parser = named::<Overlay>())]
    overlay: Vec<Overlay>,
    /// Do not draw the arena's walls
    #[arg(long)]
    no_box: bool,
    /// Draw the BVH of this body, numbered from 0
    #[arg(long, value_name = "N")]
    body: Option<usize>,
    /// The level of the BVH to draw; 0 is the root OBB
    #[arg(long, value_name = "N", default_value_t = 1)]
    level: u32,
    /// The camera's yaw and pitch in degrees, and its zoom [default: 27,20,1, or 0,0,1 for a flat
    /// scene]
    #[arg(long, value_name = "YAW,PITCH[,ZOOM]", allow_hyphen_values = true, value_parser = viewpoint)]
    pub camera: Option<Viewpoint>,
}

fn named<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::ALL.iter().map(|choice| choice.name()))
        .try_map(|word| T::from_name(&word, Error::new))
}

fn viewpoint(text: &str) -> Result<Viewpoint, &'static str> {
    let numbers: Result<Vec<f32>, _> = text.split(',').map(|part| part.trim().parse()).collect();
    let (yaw, pitch, zoom) = match numbers.as_deref() {
        Ok(&[yaw, pitch]) => (yaw, pitch, 1.0),
        Ok(&[yaw, pitch, zoom]) => (yaw, pitch, zoom),
        _ => return Err("expected two or three numbers, such as 45,30 or 45,30,1.5"),
    };
    (yaw.abs() <= 360.0 && pitch.abs() <= 90.0 && (0.1..=100.0).contains(&zoom))
        .then_some(Viewpoint { yaw, pitch, zoom })
        .ok_or(
            "the yaw must be from -360 to 360, the pitch from -90 to 90, and the zoom from 0.1 to 100",
        )
}

impl StyleOptions {
    pub fn style(&self) -> DrawStyle {
        let mut style = DrawStyle {
            coloring: self.color_by,
            overlays: self.overlay.clone(),
            body: self.body.unwrap_or(0),
            level: self.level.min(DrawStyle::MAX_BVH_LEVEL),
        };
        style.show(Overlay::Box, !self.no_box);
        style.show(Overlay::Bvh, style.shows(Overlay::Bvh) || self.body.is_some());
        style
    }
}
