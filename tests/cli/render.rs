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
    let overlays = "box octree grid boxes intervals pairs contacts bvh".split(' ');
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
    lab.expect(0, "render ball.toml -o out.gif --size 120x90 --camera 0,0 --from 10 --every 30");
    let file = std::io::Cursor::new(std::fs::read(lab.path("out.gif")).unwrap());
    let frames = GifDecoder::new(file).unwrap().into_frames().collect_frames().unwrap();
    assert_eq!((frames.len(), frames[0].delay().numer_denom_ms()), (4, (300, 1)));
    let across = frames.into_iter().map(|frame| {
        pixel_stats(&image::DynamicImage::from(frame.into_buffer()).into_rgb8(), mostly(1)).1[0]
    });
    assert!(across.is_sorted_by(|a, b| a + 0.05 < *b));
}

#[test]
fn a_wrong_request_is_refused_before_any_drawing() {
    let lab = Lab::new();
    for (options, words) in [
        ("-o a.jpg", ".png or .gif"),
        ("-o a.png --every 2", "only to an animation"),
        ("-o a.gif --from 5000", "ends at step 1000"),
        ("-o a.gif --every 1 --steps 9000", "limit is 2,000"),
        ("-o a.png --size 9000x10", "16 to 4096"),
        ("-o a.png --camera 1,nan", "pitch"),
        ("-o a.png --overlay boxs", "'boxes'"),
        ("-o a.png --body 30", "no body 30"),
    ] {
        lab.refuses(&format!("render demo {options}"), words);
    }
}
