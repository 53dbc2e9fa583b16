//! Opens a window or a surface, or says why it cannot. kiss3d itself panics on any such failure.

use std::panic::{self, AssertUnwindSafe};

use geometry::error::{Error, Result};
use kiss3d::prelude::*;
use pollster::block_on;

use crate::base::gpu::{Adapter, AdapterName, INSTALL_HELP};

/// Runs drawing code, and turns a panic of the graphics libraries into an error.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let hook = panic::take_hook();
    let drawing = std::thread::current().id();
    panic::set_hook(Box::new(move |info| {
        if std::thread::current().id() != drawing {
            hook(info);
        }
    }));
    let done = panic::catch_unwind(AssertUnwindSafe(work));
    drop(panic::take_hook());
    done.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no cause given");
        let cause: Vec<_> = cause.split_whitespace().take(40).collect();
        Err(Error::device(format_args!("cannot draw: {}", cause.join(" "))))
    })
}

pub(crate) fn check_display() -> Result<()> {
    let unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    if cfg!(all(unix, not(target_os = "macos"))) && unset("DISPLAY") && unset("WAYLAND_DISPLAY") {
        return Err(Error::device("there is no display to open a window on").with_help(
            "use a desktop or `ssh -X`; `collision-lab run` and `collision-lab render` need no display",
        ));
    }
    Ok(())
}

/// With no `size` it is a window. Otherwise it is off the screen, and needs no display.
pub(super) fn open(size: Option<[u32; 2]>) -> Result<(Window, AdapterName)> {
    let expected = Adapter::find()?.name();
    // Smooth edges are most of a software adapter's work, and a window has to keep moving.
    let samples = |adapter: &AdapterName| match size.is_some() || !adapter.is_software {
        true => NumSamples::Four,
        false => NumSamples::One,
    };
    let setup = CanvasSetup { samples: samples(&expected), ..CanvasSetup::default() };
    let opened = guarded(|| {
        Ok(match size {
            Some([width, height]) => {
                block_on(Window::new_headless_with_setup(width, height, setup))
            }
            None => block_on(Window::new_with_setup("collision-lab", 1280, 860, setup)),
        })
    });
    let mut window = opened.map_err(|_| {
        Error::device("cannot start drawing: the display did not respond, or no graphics adapter can draw on it")
            .with_help(INSTALL_HELP)
    })?;
    // kiss3d makes its own choice, which may differ on a machine with several adapters.
    let adapter = Adapter(wgpu::Adapter::clone(&Context::get().adapter)).name();
    window.set_samples(samples(&adapter));
    // Without this, dropping a surface that never rasterised aborts the process.
    MaterialManager2d::get_global_manager(|_| ());
    Ok((window, adapter))
}
