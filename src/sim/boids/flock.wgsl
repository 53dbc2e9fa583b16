// The boids' sub-step on a GPU. It follows rules.rs and cells.rs, whose comments apply here too.

override WORKGROUP: u32;
// 0 is the naive search, 1 the scattered grid, and 2 the coherent one.
override SEARCH: u32;
override COUNT: u32;

const SAFE_TERMS: u32 = 2048;
// The cells that one thread of the prefix sum adds up.
const CHUNK: u32 = 64;
const STRIPES: u32 = 64;

struct Boid {
    at: vec3<u32>,
    id: u32,
    velocity: vec3<i32>,
    // Between counting and placing: how many were counted into its cell before it.
    rank: u32,
}

struct Settings {
    unit: vec3<f32>,
    min_speed: f32,
    radii_squared: vec3<f32>,
    sum_scale: f32,
    gains: vec3<f32>,
    speed_scale: f32,
    stride: vec3<f32>,
    spare: f32,
    counts: vec3<u32>,
    total: u32,
    perception_radius: vec3<u32>,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read_write> flock: array<Boid>;
@group(0) @binding(2) var<storage, read_write> before: array<Boid>;
@group(0) @binding(3) var<storage, read_write> order: array<u32>;
// First each cell's count, then where its boids begin. The sums of chunks follow, level by level.
@group(0) @binding(4) var<storage, read_write> starts: array<u32>;
@group(0) @binding(5) var<storage, read_write> counts: array<atomic<u32>>;
// For each stripe: the low and high words of the boids seen, the same for those near, and how many
// boids' loops the adapter cut short.
@group(0) @binding(6) var<storage, read_write> tally: array<atomic<u32>>;

// One level of the prefix sum: its entries, and where their chunks' sums go.
struct Level {
    first: u32,
    length: u32,
    sums: u32,
}
@group(0) @binding(7) var<uniform> level: Level;

// A dispatch has rows of workgroups, since one row may not be long enough.
fn thread(id: vec3<u32>, groups: vec3<u32>) -> u32 {
    return id.x + id.y * groups.x * WORKGROUP;
}

fn cell(at: vec3<u32>) -> vec3<u32> {
    return ((at >> vec3(16u)) * settings.counts) >> vec3(16u);
}

fn key(at: vec3<u32>) -> u32 {
    let own = cell(at);
    return own.x + settings.counts.x * (own.y + settings.counts.y * own.z);
}

@compute @workgroup_size(WORKGROUP)
fn count(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let place = thread(id, groups);
    if place < COUNT {
        flock[place].rank = atomicAdd(&counts[key(flock[place].at)], 1u);
    }
}

@compute @workgroup_size(WORKGROUP)
fn up_sweep(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let chunk = thread(id, groups);
    if chunk >= (level.length + CHUNK - 1) / CHUNK {
        return;
    }
    var sum = 0u;
    for (var entry = chunk * CHUNK; entry < min((chunk + 1) * CHUNK, level.length); entry++) {
        let own = starts[level.first + entry];
        starts[level.first + entry] = sum;
        sum += own;
    }
    starts[level.sums + chunk] = sum;
}

@compute @workgroup_size(WORKGROUP)
fn down_sweep(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let entry = thread(id, groups);
    if entry < level.length {
        starts[level.first + entry] += starts[level.sums + entry / CHUNK];
    }
}

@compute @workgroup_size(WORKGROUP)
fn place(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let own = thread(id, groups);
    if own >= COUNT {
        return;
    }
    let boid = flock[own];
    let sorted = starts[key(boid.at)] + boid.rank;
    if SEARCH == 2 {
        before[sorted] = boid;
    } else {
        before[own] = boid;
        order[sorted] = own;
    }
}

// For cohesion, separation and alignment: the sums, with a count in the last lane. Integers are
// added until they might overflow.
struct Sums {
    pull: vec4<i32>,
    push: vec4<i32>,
    turn: vec4<i32>,
    totals: mat3x4<f32>,
    near: u32,
    seen: u32,
    due: u32,
}

fn flush(sums: ptr<function, Sums>) {
    sums.totals += mat3x4(vec4<f32>(sums.pull), vec4<f32>(sums.push), vec4<f32>(sums.turn));
    sums.pull = vec4(0);
    sums.push = vec4(0);
    sums.turn = vec4(0);
}

fn scan(boid: Boid, first: u32, end: u32, sums: ptr<function, Sums>) {
    sums.due += end - first;
    for (var entry = first; entry < end; entry++) {
        var other = entry;
        if SEARCH == 1 {
            other = order[entry];
        }
        sums.seen++;
        let offset = vec3<f32>(bitcast<vec3<i32>>(before[other].at - boid.at)) * settings.unit;
        let squared = offset.x * offset.x + offset.y * offset.y + offset.z * offset.z;
        if squared < 1.0 {
            let towards = vec4(vec3<i32>(offset * settings.sum_scale), 1);
            let faster = vec3<f32>(before[other].velocity - boid.velocity);
            let along = vec4(vec3<i32>(faster * (settings.sum_scale / 2.0 / settings.speed_scale)), 1);
            sums.pull += select(vec4(0), towards, squared < settings.radii_squared.x);
            sums.push += select(vec4(0), towards, squared < settings.radii_squared.y);
            sums.turn += select(vec4(0), along, squared < settings.radii_squared.z);
            sums.near++;
            if sums.near % SAFE_TERMS == 0 {
                flush(sums);
            }
        }
    }
}

fn add_wide(low: u32, amount: u32) {
    if atomicAdd(&tally[low], amount) > ~amount {
        atomicAdd(&tally[low + 1], 1u);
    }
}

@compute @workgroup_size(WORKGROUP)
fn steer(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let own = thread(id, groups);
    if own >= COUNT {
        return;
    }
    let boid = before[own];
    var sums = Sums();
    var rows_left = 0u;
    if SEARCH == 0 {
        scan(boid, 0u, COUNT, &sums);
    } else {
        let all = settings.counts;
        let few = all < vec3(4u);
        let first = select(cell(boid.at - settings.perception_radius), vec3(0u), few);
        let size = select((cell(boid.at + settings.perception_radius) + all - first) % all + 1, all, few);
        let beyond = max(first.x + size.x, all.x) - all.x;
        for (rows_left = size.y * size.z; rows_left > 0; rows_left--) {
            let y = (first.y + rows_left % size.y) % all.y;
            let z = (first.z + (rows_left - 1) / size.y) % all.z;
            let row = all.x * (y + all.y * z);
            scan(boid, starts[row + first.x], starts[row + first.x + size.x - beyond], &sums);
            if beyond > 0 {
                scan(boid, starts[row], starts[row + beyond], &sums);
            }
        }
    }
    flush(&sums);

    let others = max(vec3(sums.totals[0].w - 1.0, 1.0, sums.totals[2].w - 1.0), vec3(1.0));
    let change = (sums.totals * (settings.gains / others)).xyz;
    let free = vec3<f32>(boid.velocity) / settings.speed_scale + change;
    let speed = length(free);
    let velocity = free * (clamp(speed, settings.min_speed, 1.0) / max(speed, 1e-18));
    let at = boid.at + bitcast<vec3<u32>>(vec3<i32>(velocity * settings.stride));
    flock[own] = Boid(at, boid.id, vec3<i32>(velocity * settings.speed_scale), 0u);

    let stripe = 5 * (own % STRIPES);
    add_wide(stripe, sums.seen);
    add_wide(stripe + 2, sums.near);
    if sums.seen != sums.due || rows_left != 0 {
        atomicAdd(&tally[stripe + 4], 1u);
    }
}
