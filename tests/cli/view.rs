use std::process::{Child, Command, Stdio};

use super::{Lab, texts, wait_until};

fn xdotool(line: &str) -> String {
    let output = Command::new("xdotool").args(line.split(' ')).output().unwrap();
    String::from_utf8_lossy(&output.stdout).trim().into()
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_it_says_to_use_run() {
    let lab = Lab::new();
    let output = lab
        .command("view demo")
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    assert!(texts(2, output).1.contains("collision-lab run"));
}

#[test]
#[ignore = "needs a display"]
fn without_an_adapter_it_says_what_to_install() {
    let lab = Lab::new();
    for line in ["view demo", "render demo -o a.png"] {
        let (_, error) = texts(2, lab.without_adapter(line));
        assert!(error.contains("Vulkan driver") && !error.contains("panicked"), "{error}");
    }
    assert_eq!(std::fs::read_dir(lab.path("")).unwrap().count(), 0);
}

/// A window, which is closed even if a test fails.
struct Window(Option<Child>, String);

/// Waits for a window whose title ends so, and returns its number.
fn titled(ending: &str) -> String {
    let mut window = String::new();
    wait_until(ending, || {
        window = xdotool(&format!("search --onlyvisible --name {}$", ending.replace(' ', ".")));
        !window.is_empty()
    });
    window
}

impl Window {
    fn unfocused(lab: &Lab, line: &str, title: &str) -> Self {
        let child = lab.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut window = Self(Some(child.unwrap()), String::new());
        window.1 = titled(title);
        window
    }

    fn open(lab: &Lab, line: &str, title: &str) -> Self {
        let window = Self::unfocused(lab, line, title);
        xdotool(&format!("windowfocus --sync {}", window.1));
        window
    }

    fn press(&self, key: &str, title: &str) {
        xdotool(&format!("key {key}"));
        titled(title);
    }

    fn click(&self, x: u32, y: u32) {
        xdotool(&format!("mousemove --window {} {x} {y} sleep 1 click 1", self.1));
    }

    /// How many pixels right of the panel are of a kind.
    fn count(&self, lab: &Lab, kind: fn([u8; 3]) -> bool) -> usize {
        let path = lab.path("window.png");
        Command::new("import").args(["-window", &self.1]).arg(&path).status().unwrap();
        let picture = image::open(path).unwrap().crop_imm(340, 100, 940, 660).into_rgb8();
        picture.pixels().filter(|pixel| kind(pixel.0)).count()
    }

    fn quit(mut self) -> String {
        xdotool("key q");
        texts(0, self.0.take().unwrap().wait_with_output().unwrap()).0
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let _ = self.0.take().map(|mut child| child.kill().and_then(|()| child.wait()));
    }
}

fn closing(lab: &Lab, run: &str, steps: u64) -> String {
    let hash = &lab.json(&format!("run {run} --steps {steps}"))["state_hash"];
    format!("closed at step {steps}, state hash {}\n", hash.as_str().unwrap())
}

#[test]
#[ignore = "needs a display, an adapter and xdotool"]
fn the_window_plays_pauses_steps_and_switches_to_the_state_that_run_reaches() {
    let lab = Lab::new();
    let window =
        Window::open(&lab, "view demo --paused --steps 40", "demo, auto, paused at step 0");
    window.press("n", "paused at step 1");
    window.press("b b b", "octree, paused at step 1");
    window.press("space", "paused at step 40");
    window.press("Right", "paused at step 41");
    window.press("Left Left", "paused at step 39");
    // The panel's Step button.
    window.click(200, 38);
    titled("paused at step 40");
    xdotool("key s");
    wait_until("the saved scene", || lab.path("demo-1.toml").exists());
    assert!(lab.read("demo-1.toml").contains("broad_phase = \"octree\""));
    assert_eq!(window.quit(), closing(&lab, "demo", 40));
}

#[test]
#[ignore = "needs a display, an adapter, xdotool and ImageMagick"]
fn an_edit_shows_in_the_window_a_mistake_changes_nothing_and_a_click_draws_a_hierarchy() {
    let lab = Lab::new();
    let ball = "version = 1\n[[bodies]]\nposition = [0, 0, 0]\nradius = 3\ncolor = ";
    lab.write("ball.toml", format!("{ball}'#0000ff'"));
    let window = Window::open(&lab, "view ball.toml --paused", "paused at step 0");
    let green = |[red, green, blue]: [u8; 3]| green > 90 && red.max(blue) < 70;
    assert_eq!(window.count(&lab, green), 0);
    lab.write("ball.toml", format!("{ball}'#00ff00' # edited"));
    wait_until("a green ball", || window.count(&lab, green) > 10_000);
    lab.write("ball.toml", format!("{ball}'green'"));
    titled("see the error");
    window.press("n", "paused at step 1, see the error");

    let white = |pixel: [u8; 3]| pixel.iter().all(|&level| level > 220);
    assert!(window.count(&lab, white) == 0 && window.count(&lab, green) > 10_000);
    window.click(805, 430);
    wait_until("the hierarchy", || window.count(&lab, white) > 500);
    window.quit();
}

#[test]
#[ignore = "needs a display, an adapter and xdotool"]
fn a_scene_that_cannot_keep_up_says_so_and_still_answers() {
    let lab = Lab::new();
    let window = Window::open(&lab, "view dense --set dt=1e-7", "falling behind");
    window.press("space", "paused at step [0-9]+");
    let said = window.quit();
    let steps = said.split([' ', ',']).nth(3).unwrap().parse().unwrap();
    assert_eq!(said, closing(&lab, "dense --set dt=1e-7", steps));
}

#[test]
#[ignore = "needs a display, an adapter, xdotool and ImageMagick"]
fn menus_and_fields_keep_their_keys_and_the_view_follows_the_wheel_and_the_window() {
    let lab = Lab::new();
    let window = Window::open(&lab, "view head-on --paused", "paused at step 0");
    window.press("e", "paused at step 123");
    // The scene picker: Escape closes it, and not the window.
    window.click(200, 255);
    xdotool("sleep 2 key Escape sleep 2");
    window.press("n", "paused at step 124");
    window.click(100, 551);
    xdotool("sleep 2 key ctrl+a sleep 2 type x.toml");
    window.click(260, 551);
    wait_until("the saved scene", || lab.path("x.toml").exists());

    let blue = |[red, _, blue]: [u8; 3]| blue > red.saturating_add(50);
    let before = window.count(&lab, blue);
    xdotool(&format!("mousemove --window {} 800 430 sleep 1 click --repeat 3 4", window.1));
    wait_until("a larger ball", || window.count(&lab, blue) > before * 3 / 2);
    window.click(200, 255);
    window.click(160, 301);
    titled("demo, auto, paused at step 0");

    xdotool(&format!("windowsize --sync {} 800 600", window.1));
    let path = lab.path("edge.png");
    wait_until("the whole arena in a small window", || {
        Command::new("import").args(["-window", &window.1]).arg(&path).status().unwrap();
        let picture = image::open(&path).unwrap().into_rgb8();
        let is_empty = |x| (0..600).all(|y| picture[(x, y)][2] < 50);
        is_empty(340) && is_empty(798) && !is_empty(560)
    });
    window.quit();
}

#[test]
#[ignore = "needs a display, an adapter and xdotool"]
fn a_key_pressed_in_the_frame_that_gains_the_focus_counts_once() {
    let lab = Lab::new();
    let window = Window::unfocused(&lab, "view demo --paused", "paused at step 0");
    let (id, process) = (&window.1, window.0.as_ref().unwrap().id());
    // The window sleeps through both events, and wakes while the key is still down.
    xdotool(&format!("exec --sync kill -STOP {process}"));
    xdotool(&format!(
        "windowfocus --sync {id} keydown n exec --sync --args 3 kill -CONT {process} sleep 0.2 keyup n"
    ));
    window.press("b b b", "octree, paused at step [0-9]+");
    assert_eq!(window.quit(), closing(&lab, "demo", 1));
}

#[test]
#[ignore = "needs a display, an adapter, xdotool and ImageMagick"]
fn a_small_body_fills_the_window_and_can_be_dragged() {
    let lab = Lab::new();
    let ball = "version = 1\n[[bodies]]\nposition = [3, -4, 1]\nradius = 0.025\ncolor = '#00ff00'";
    lab.write("ball.toml", ball);
    let window = Window::open(&lab, "view ball.toml --paused", "paused at step 0");
    let green = |[red, green, blue]: [u8; 3]| green > 90 && red.max(blue) < 70;
    wait_until("a large ball", || window.count(&lab, green) > 20_000);
    let to = |x| format!("mousemove --window {} {x} 400 sleep 1", window.1);
    xdotool(&format!("{} mousedown 1 {} {} mouseup 1", to(810), to(830), to(850)));
    window.press("n", "paused at step 1");
    window.press("p", "paused at step 0");
    assert_ne!(window.quit(), closing(&lab, "ball.toml", 0));
}
