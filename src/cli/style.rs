//! The options of the commands that draw.

use geometry::error::Error;

use super::options::named;
use crate::viewer::debug_draw::palette::Theme;
use crate::viewer::debug_draw::{Coloring, DrawStyle, Look, Overlay, Viewpoint};

const MAX_PIXELS_PER_SIDE: u32 = 4096;
pub(super) const MAX_FRAMES: u64 = 2000;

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
    /// Draw the traversal of these two bodies [default: a pair in contact]
    #[arg(long, value_name = "A,B", value_parser = pair)]
    pair: Option<[u32; 2]>,
    /// The stage of a traversal or a sweep to draw, from 1 [default: the last, or the busiest]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    stage: Option<u32>,
    /// Draw a floor with shadows [default: on a hardware adapter]
    #[arg(long, overrides_with = "no_floor")]
    floor: bool,
    /// Draw no floor
    #[arg(long)]
    no_floor: bool,
    #[command(flatten)]
    look: LookOptions,
}

#[derive(clap::Args)]
pub(super) struct LookOptions {
    /// The camera's yaw and pitch in degrees, and its zoom [default: 27,20,1, or 0,0,1 for a flat
    /// scene]
    #[arg(long, value_name = "YAW,PITCH[,ZOOM]", allow_hyphen_values = true, value_parser = viewpoint)]
    camera: Option<Viewpoint>,
    /// The point to put in the middle of the picture, and to zoom in on
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = point)]
    look_at: Option<[f64; 3]>,
    /// Draw without perspective
    #[arg(long)]
    orthographic: bool,
    /// The background and the colour of lines and text
    #[arg(long, value_name = "THEME", default_value = "dark", ignore_case = true, value_parser = named::<Theme>())]
    pub theme: Theme,
    /// Make the text this many times as large
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = text_scale)]
    text_scale: f32,
    /// Leave the legend out of the picture
    #[arg(long)]
    no_legend: bool,
}

impl LookOptions {
    pub fn look(&self) -> Look {
        Look {
            viewpoint: self.camera,
            target: self.look_at,
            is_orthographic: self.orthographic,
            has_floor: None,
            has_legend: !self.no_legend,
            text_scale: self.text_scale,
        }
    }
}

fn point(text: &str) -> Result<[f64; 3], &'static str> {
    let number = |part: &str| part.trim().parse().ok().filter(|it: &f64| it.abs() <= 1e30);
    let numbers: Option<Vec<f64>> = text.split(',').map(number).collect();
    numbers.and_then(|it| it.try_into().ok()).ok_or("expected three numbers, such as 0,1.5,-2")
}

fn pair(text: &str) -> Result<[u32; 2], &'static str> {
    let both = text
        .split_once(',')
        .and_then(|(a, b)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]));
    both.filter(|[a, b]| a != b).ok_or("expected two different bodies, such as 0,1")
}

fn text_scale(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|it| (0.5..=3.0).contains(it)).ok_or("expected a number from 0.5 to 3")
}

pub(super) fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| {
        text.trim().parse().ok().filter(|side| (16..=MAX_PIXELS_PER_SIDE).contains(side))
    };
    let sides = text.split_once(['x', 'X', '×', ',']).and_then(|(w, h)| Some([side(w)?, side(h)?]));
    sides.ok_or(format!(
        "expected a size such as 800x600, each side from 16 to {MAX_PIXELS_PER_SIDE}"
    ))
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
    /// Refuses a body that the scene does not have.
    pub fn check_bodies(&self, count: usize) -> Result<(), Error> {
        let named = [("--body", self.body), ("--pair", self.pair.map(|[a, b]| a.max(b) as usize))];
        match named.into_iter().find(|it| it.1 >= Some(count)) {
            Some((flag, Some(body))) => Err(Error::at(
                flag,
                format_args!("there is no body {body}: the scene has {count}, numbered from 0"),
            )),
            _ => Ok(()),
        }
    }

    pub fn style(&self) -> Result<DrawStyle, Error> {
        let mut style = DrawStyle {
            theme: self.look.theme,
            coloring: self.color_by,
            overlays: self.overlay.clone(),
            body: self.body.unwrap_or(0),
            level: self.level.min(DrawStyle::MAX_BVH_LEVEL),
            pair: self.pair,
            stage: self.stage.map(|it| it as usize - 1),
        };
        style.show(Overlay::Box, !self.no_box);
        style.show(Overlay::Bvh, style.shows(Overlay::Bvh) || self.body.is_some());
        style.show(Overlay::Traversal, style.shows(Overlay::Traversal) || self.pair.is_some());
        if style.shows(Overlay::Traversal) && style.shows(Overlay::Sweep) {
            return Err(Error::at("--overlay", "traversal and sweep cannot be shown together"));
        }
        Ok(style)
    }

    pub fn look(&self) -> Look {
        let mut look = self.look.look();
        look.has_floor = (self.floor || self.no_floor).then_some(self.floor);
        // Seen face on, each body is right above its interval.
        if self.overlay.contains(&Overlay::Sweep) && look.viewpoint.is_none() {
            look.viewpoint = Some(Viewpoint { yaw: 0.0, pitch: 0.0, zoom: 1.0 });
            look.is_orthographic = true;
        }
        look
    }
}
