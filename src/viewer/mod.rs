//! The kiss3d window.

mod playback;
mod stage;
mod startup;

use std::time::Instant;

use kiss3d::prelude::{Action, Color, Font, Key, Vec2, Window, WindowEvent};

use crate::World;
use crate::error::Result;
use crate::named::Named;
use crate::text::{counted, rounded};
pub(crate) use playback::Playback;
use stage::Stage;

const KEYS: &str = "Space: pause    N or Right: one step    Q or Esc: quit\nDrag: orbit    Right-drag: pan    Wheel: zoom";

/// Runs the world in a window until that is closed, or `interrupted` says to stop.
pub(crate) fn show(
    name: &str,
    world: &mut World,
    mut playback: Playback,
    interrupted: fn() -> bool,
) -> Result<()> {
    let mut window = startup::open_window()?;
    let mut stage = Stage::new(&mut window, world);
    let (mut last_frame, mut title) = (Instant::now(), String::new());
    loop {
        stage.update(&mut window, world);
        caption(&mut window, name, world, &playback);
        let state = if playback.paused {
            format!(", paused at step {}", world.steps_done)
        } else {
            String::new()
        };
        let wanted = format!("collision-lab: {name}{state}");
        if wanted != title {
            title = wanted;
            window.set_title(&title);
        }
        if !kiss3d::pollster::block_on(window.render_3d(&mut stage.root, &mut stage.camera))
            || interrupted()
        {
            return Ok(());
        }
        let elapsed = std::mem::replace(&mut last_frame, Instant::now()).elapsed();
        for event in window.events().iter() {
            match event.value {
                WindowEvent::Key(Key::Space, Action::Press, _) => playback.paused ^= true,
                WindowEvent::Key(Key::N | Key::Right, Action::Press, _) => {
                    playback.single_step(world)?
                }
                WindowEvent::Key(Key::Q | Key::Escape, Action::Press, _) => return Ok(()),
                _ => {}
            }
        }
        playback.advance(world, elapsed)?;
    }
}

fn caption(window: &mut Window, name: &str, world: &World, playback: &Playback) {
    let status = format!(
        "{name}: {}, broad phase {}{}, narrow phase {}\nstep {}{}    {}    energy {}",
        counted(world.rigid.bodies.len() as u64, "body", "bodies"),
        world.spec.broad_phase.name(),
        if world.spec.broad_phase.is_lossy() { " (lossy)" } else { "" },
        world.spec.narrow_phase.name(),
        world.steps_done,
        if playback.paused { " (paused)" } else { "" },
        counted(world.rigid.contacts.len() as u64, "contact", "contacts"),
        rounded(world.energy()),
    );
    let (size, font) = (20.0 * window.scale_factor() as f32, Font::default());
    let bottom = window.height() as f32 - 2.6 * size;
    for (text, top, grey) in [(status.as_str(), 0.5 * size, 1.0), (KEYS, bottom, 0.7)] {
        for (row, line) in text.lines().enumerate() {
            let at = Vec2::new(0.6 * size, top + 1.1 * size * row as f32);
            window.draw_text(line, at, size, &font, Color::new(grey, grey, grey, 1.0));
        }
    }
}
