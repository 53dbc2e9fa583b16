use image::codecs::gif::GifDecoder;
use image::{AnimationDecoder, RgbImage};

use super::{Lab, texts};

/// Draws with no display, and returns the picture and what was printed.
pub fn render(lab: &Lab, line: &str) -> (RgbImage, String) {
    let mut command = lab.command(&format!("render {line} -o out.png"));
    let (said, _) =
        texts(0, command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").output().unwrap());
    (image::open(lab.path("out.png")).unwrap().into_rgb8(), said)
}

/// How many pixels are of a kind, and where their middle is, as fractions of the width and height.
pub fn pixel_stats(picture: &RgbImage, kind: impl Fn([u8; 3]) -> bool) -> (usize, [f64; 2]) {
    let found: Vec<_> = picture.enumerate_pixels().filter(|at| kind(at.2.0)).collect();
    let mean = |sum: u32, side: u32| f64::from(sum) / found.len() as f64 / f64::from(side);
    let (x, y) = found.iter().fold((0, 0), |sum, at| (sum.0 + at.0, sum.1 + at.1));
    (found.len(), [mean(x, picture.width()), mean(y, picture.height())])
}

pub fn mostly(channel: usize) -> impl Fn([u8; 3]) -> bool {
    move |pixel| {
        (0..3).all(|k| k == channel || u32::from(pixel[channel]) > 2 * u32::from(pixel[k]) + 30)
    }
}

const BALL: &str = "version = 1\nsteps = 100\n[[bodies]]\nposition = [-3, 2, 0]\nvelocity = [6, 0, 0]\n\
    radius = 1.5\ncolor = '#00ff00'";

#[test]
#[ignore = "needs an adapter"]
fn a_picture_shows_the_body_where_it_is_at_that_step_from_where_the_camera_stands() {
    let lab = Lab::new();
    lab.write("ball.toml", BALL);
    let seen = |options: &str| {
        let (picture, _) = render(&lab, &format!("ball.toml --size 160x120 {options}"));
        assert_eq!(picture.dimensions(), (160, 120));
        let (pixels, [x, y]) = pixel_stats(&picture, mostly(1));
        assert!(pixels > 300 && y < 0.45, "{options}: {pixels} at {y}");
        x
    };
    assert!(seen("--steps 0 --camera 0,0") < 0.4 && seen("--camera 0,0") > 0.6);
    assert!(seen("--camera 180,0") < 0.4);
    assert!(seen("--camera 0,0 --raytrace --samples 2") > 0.6);
}

#[test]
#[ignore = "needs an adapter"]
fn every_overlay_and_colouring_changes_the_picture_and_none_the_state() {
    let lab = Lab::new();
    let scene = "dense --steps 30";
    let hash = lab.json(&format!("run {scene}"))["state_hash"].as_str().unwrap().to_owned();
    let mut pictures: Vec<RgbImage> = Vec::new();
    let overlays = "box octree grid boxes intervals pairs contacts bvh manifolds velocities trails traversal sweep".split(' ');
    let colorings =
        "group octant speed direction".split(' ').map(|name| format!("--color-by {name}"));
    for option in overlays.map(|name| format!("--overlay {name}")).chain(colorings) {
        let (picture, said) = render(&lab, &format!("{scene} --size 300x240 {option}"));
        for other in &pictures {
            assert!(
                other.pixels().zip(picture.pixels()).filter(|(a, b)| a != b).count() > 30,
                "{option}"
            );
        }
        assert!(said.contains(&hash), "{said}");
        pictures.push(picture);
    }
}

#[test]
#[ignore = "needs an adapter"]
fn only_a_lossy_broad_phase_draws_red_lines() {
    let lab = Lab::new();
    let red = |phase: &str| {
        let line = format!(
            "dense --steps 20 --size 300x240 --color-by group --overlay pairs --set broad_phase={phase}"
        );
        pixel_stats(&render(&lab, &line).0, mostly(0)).0
    };
    assert!(red("octree") == 0 && red("adjacent-sap") > 500);
}

#[test]
#[ignore = "needs an adapter"]
fn an_animation_has_a_frame_for_each_chosen_step_and_runs_in_real_time() {
    let lab = Lab::new();
    lab.write("ball.toml", BALL);
    let (frames, delay) = film(&lab, "ball.toml --size 120x90 --camera 0,0 --from 10 --every 30");
    assert_eq!((frames.len(), delay), (4, 300));
    let across = frames.iter().map(|frame| pixel_stats(frame, mostly(1)).1[0]);
    assert!(across.is_sorted_by(|a, b| a + 0.05 < *b));
    let (frames, delay) = film(&lab, "ball.toml --size 60x40 --steps 10 --speed 0.25");
    assert_eq!((frames.len(), delay), (11, 40));
}

/// The frames, and the first one's length in milliseconds.
fn film(lab: &Lab, line: &str) -> (Vec<RgbImage>, u32) {
    lab.expect(0, &format!("render {line} -o out.gif"));
    let file = std::io::Cursor::new(std::fs::read(lab.path("out.gif")).unwrap());
    let frames = GifDecoder::new(file).unwrap().into_frames().collect_frames().unwrap();
    let delay = frames[0].delay().numer_denom_ms().0;
    (
        frames
            .into_iter()
            .map(|it| image::DynamicImage::from(it.into_buffer()).into_rgb8())
            .collect(),
        delay,
    )
}

#[test]
#[ignore = "needs an adapter"]
fn a_film_misses_no_contact_and_one_of_a_traversal_ends_at_the_hit() {
    let lab = Lab::new();
    let orange = |[red, green, blue]: [u8; 3]| {
        red > green.saturating_add(30) && green > blue.saturating_add(50)
    };
    let (frames, _) = film(&lab, "head-on --overlay contacts --size 120x90 --every 37");
    assert_eq!(frames.iter().filter(|it| pixel_stats(it, orange).0 > 50).count(), 1);
    let (frames, _) =
        film(&lab, "head-on --overlay traversal --set narrow_phase=obb-tree --every 20");
    let red = |it| pixel_stats(it, |[red, green, _]| red > 200 && green < 80).0;
    assert!(frames.len() > 2 && red(&frames[0]) == 0 && red(frames.last().unwrap()) > 20);
}

#[test]
#[ignore = "needs an adapter"]
fn the_theme_the_projection_the_target_and_the_legend_show_in_the_picture() {
    let lab = Lab::new();
    let ball = |x, z, color| {
        format!(
            "[[bodies]]\nposition = [{x}, 0, {z}]\nradius = 1\njaggedness = 0\ncolor = '{color}'\n"
        )
    };
    lab.write(
        "two.toml",
        format!("version = 1\nsteps = 0\n{}{}", ball(-3, 3, "#00ff00"), ball(3, -3, "#0000ff")),
    );
    let seen =
        |options: &str| render(&lab, &format!("two.toml --size 400x300 --camera 0,0 {options}")).0;
    let ratio =
        |it: &RgbImage| pixel_stats(it, mostly(1)).0 as f64 / pixel_stats(it, mostly(2)).0 as f64;
    assert!(ratio(&seen("")) > 1.4 && (ratio(&seen("--orthographic")) - 1.0).abs() < 0.1);
    let [x, y] = pixel_stats(&seen("--look-at 3,0,-3"), mostly(2)).1;
    assert!((x - 0.5).abs() < 0.02 && (y - 0.5).abs() < 0.02, "{x} {y}");
    let ink = |options: &str| {
        let picture = seen(&format!("--theme light --no-box --color-by speed {options}"));
        assert!(picture[(399, 299)].0.iter().all(|&level| level > 250));
        pixel_stats(&image::imageops::crop_imm(&picture, 0, 0, 400, 30).to_image(), |it| {
            it[0] < 128
        })
        .0
    };
    assert!(ink("--no-legend") == 0 && ink("") > 50);
}

#[test]
fn a_wrong_request_is_refused_before_any_drawing() {
    let lab = Lab::new();
    for (options, words) in [
        ("-o a.jpg", ".png, .gif or .glb"),
        ("-o a.png --every 2", "only to an animation"),
        ("-o a.gif --from 5000", "ends at step 1000"),
        ("-o a.gif --every 1 --steps 9000", "limit is 2,000"),
        ("-o a.png --size 9000x10", "16 to 4096"),
        ("-o a.png --camera 1,nan", "pitch"),
        ("-o a.png --overlay boxs", "'boxes'"),
        ("-o a.png --body 30", "no body 30"),
        ("-o a.png --pair 30,1", "no body 30"),
        ("-o a.png --overlay sweep,traversal", "cannot be shown together"),
        ("-o a.gif --speed 0", "positive"),
    ] {
        lab.refuses(&format!("render demo {options}"), words);
    }
}
