//! The keyboard.

use geometry::named::Named;
use kiss3d::prelude::Key;

use crate::viewer::control::{Command, ViewState, free_name};
use crate::viewer::debug_draw::{DrawStyle, Overlay};

pub(super) const SPEEDS: std::ops::RangeInclusive<f64> = 1.0 / 64.0..=64.0;

pub(super) const HELP: &str = "\
Space play or pause · Right or N step · Left or P step back · E next contact · R reset · + and - speed
B broad phase · M narrow phase · I integrator · O response · C colour · S save · , and . stage
Drag a body to move it · X throw one in · Click a body for its BVH, or two for their traversal · Up and Down BVH level
Drag elsewhere orbit · Right-drag pan · Wheel zoom · F fit · H hide the panel · Q or Esc quit";

/// In the order of the overlays.
pub(super) const OVERLAY_KEYS: [(Key, char); Overlay::ALL.len()] = {
    use Key::*;
    [
        (Key1, '1'),
        (Key2, '2'),
        (Key3, '3'),
        (Key4, '4'),
        (Key5, '5'),
        (Key6, '6'),
        (Key7, '7'),
        (Key8, '8'),
        (Key9, '9'),
        (V, 'V'),
        (L, 'L'),
        (T, 'T'),
        (W, 'W'),
    ]
};

fn next<T: Named + PartialEq>(now: T) -> T {
    next_of(now, T::ALL)
}

fn next_of<T: Copy + PartialEq>(now: T, all: &[T]) -> T {
    all[(all.iter().position(|&choice| choice == now).unwrap_or(0) + 1) % all.len()]
}

pub(super) fn style(change: impl FnOnce(&mut DrawStyle) + Send + 'static) -> Command {
    Command::DrawStyle(Box::new(change))
}

/// What a key asks of the controller. The window's own keys are not here.
pub(super) fn command(key: Key, frame: &ViewState) -> Option<Command> {
    use Key::*;
    let speed = |factor: f64| {
        Command::Speed((frame.status.speed * factor).clamp(*SPEEDS.start(), *SPEEDS.end()))
    };
    Some(match key {
        Space => Command::PlayOrPause,
        N | Right => Command::Step,
        P | Left => Command::StepBack,
        E => Command::RunToContact,
        R => Command::Reset,
        Comma | Period => {
            let [shown, count] = frame.drawing.stage?;
            let by = if key == Period { 1 } else { count - 1 };
            style(move |style| {
                style.stage = Some((style.stage.unwrap_or(shown).min(count - 1) + by) % count)
            })
        }
        S => Command::Save(free_name(&frame.name).into()),
        Equals | Add => speed(2.0),
        Minus | Subtract => speed(0.5),
        B => Command::Cycle("broad_phase", |spec| {
            next_of(spec.broad_phase, spec.broad_phases()).name()
        }),
        M | I | O if frame.spec.bodies.is_empty() => return None,
        M => Command::Cycle("narrow_phase", |spec| next(spec.narrow_phase).name()),
        I => Command::Cycle("integrator", |spec| next(spec.settings().integrator).name()),
        O => Command::Cycle("response", |spec| next(spec.response).name()),
        C => style(|style| style.coloring = next(style.coloring)),
        Up => style(|style| style.level = style.level.saturating_sub(1)),
        Down => style(|style| style.level = (style.level + 1).min(DrawStyle::MAX_BVH_LEVEL)),
        _ => {
            let overlay = Overlay::ALL[OVERLAY_KEYS.iter().position(|it| it.0 == key)?];
            style(move |style| style.toggle(overlay))
        }
    })
}
