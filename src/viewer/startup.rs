//! Opens the window, or says why it cannot. kiss3d itself panics without a display or an adapter.

use std::panic;

use kiss3d::prelude::Window;

use crate::error::{Error, Result};

pub(super) fn open_window() -> Result<Window> {
    let unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    if cfg!(all(unix, not(target_os = "macos"))) && unset("DISPLAY") && unset("WAYLAND_DISPLAY") {
        return Err(Error::new("there is no display to open a window on").with_help(
            "use a desktop or `ssh -X`, or use `collision-lab run`, which needs no display",
        ));
    }
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let window = panic::catch_unwind(|| {
        kiss3d::pollster::block_on(Window::new_with_size("collision-lab", 1100, 800))
    });
    panic::set_hook(hook);
    window.map_err(|_| {
        Error::new("cannot open a window: the display did not answer, or no graphics adapter can draw on it").with_help(
            "install a Vulkan driver (on Debian: mesa-vulkan-drivers libvulkan1 libxkbcommon-x11-0), or use `collision-lab run`",
        )
    })
}
