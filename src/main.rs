//! The `collision-lab` program.

fn main() -> std::process::ExitCode {
    collision_lab::internal::main()
}
