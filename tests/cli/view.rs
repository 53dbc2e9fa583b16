use std::process::{Command, Stdio};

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
    let mut command = lab.command("view demo");
    for drivers in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
        command.env(drivers, lab.path("none.json"));
    }
    let (_, error) = texts(2, command.output().unwrap());
    assert!(error.contains("Vulkan driver") && !error.contains("panicked"), "{error}");
}

#[test]
#[ignore = "needs a display, an adapter and xdotool"]
fn the_window_plays_pauses_and_steps_to_the_state_that_run_reaches() {
    let lab = Lab::new();
    let child = lab
        .command("view demo --paused --steps 40")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let titled = |title: &str| {
        let mut window = String::new();
        wait_until(title, || {
            window = xdotool(&format!("search --onlyvisible --name {title}$"));
            !window.is_empty()
        });
        window
    };
    xdotool(&format!("windowfocus --sync {}", titled("demo,.paused.at.step.0")));
    for (key, step) in [("n", 1), ("space", 40), ("Right", 41)] {
        xdotool(&format!("key {key}"));
        titled(&format!("paused.at.step.{step}"));
    }
    xdotool("key q");
    let hash = lab.json("run demo --steps 41")["state_hash"].as_str().unwrap().to_owned();
    assert_eq!(
        texts(0, child.wait_with_output().unwrap()).0,
        format!("closed at step 41, state hash {hash}\n")
    );
}
