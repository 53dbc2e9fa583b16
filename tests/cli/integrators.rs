//! `duration`, and the integrators' measured error.

use super::Lab;

#[test]
fn duration_sets_the_steps_and_the_later_of_the_two_keys_wins() {
    let lab = Lab::new();
    assert_eq!(lab.json("run integrators --set dt=0.1")["steps"], 20);
    assert_eq!(lab.json("run integrators --steps 7")["steps"], 7);
    assert_eq!(lab.json("run gravity --set duration=0.3")["steps"], 30);
    assert!(lab.expect(0, "run integrators --set dt=0.3").1.contains("lasts 2.1 s"));
    lab.refuses("run integrators --set dt=1e-9", "the limit is 1,000,000,000");
    lab.write("both.toml", "version = 1\nsteps = 5\nduration = 1\n[[bodies]]");
    lab.refuses("run both.toml", "both.toml:3:12: duration: a scene cannot have both");
}

/// Falling for a time T, both first-order methods are off by g·T·dt/2, and their energy per unit
/// mass by g²·T·dt/2, in opposite directions.
#[test]
fn the_reported_errors_match_the_closed_forms() {
    let lab = Lab::new();
    let mass = 4.0 / 3.0 * std::f64::consts::PI;
    for (integrator, sign) in
        [("euler", 1.0), ("semi-implicit", -1.0), ("midpoint", 0.0), ("rk4", 0.0)]
    {
        let run =
            lab.json(&format!("run integrators --set integrator={integrator} --set bodies.spin=0"));
        let number = |field: &str| run[field].as_f64().unwrap();
        let lag: f64 = sign * 9.81 * 2.0 * 0.01 / 2.0;
        assert!((number("integration_error") - lag.abs()).abs() < 1e-11, "{run}");
        assert!((number("energy_end") - number("energy_start") - mass * 9.81 * lag).abs() < 1e-9);
        assert!((number("energy_drift") - mass * 9.81 * lag.abs()).abs() < 1e-9);
    }
    assert!(lab.json("run demo").get("integration_error").is_none());
}
