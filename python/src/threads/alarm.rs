//! A stop flag that sets itself after a while. Setting one costs a reading of the clock.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use super::global::Global;

/// Calls within one period share an alarm, which rings one period after that period's end.
const PERIOD: Duration = Duration::from_millis(50);

#[derive(Clone)]
struct Alarm {
    start: Instant,
    flag: Arc<AtomicBool>,
}

/// A thread that rings the alarms that it is sent.
struct Timer {
    sender: Sender<Alarm>,
    latest: Option<Alarm>,
}

static TIMER: Global<Option<Timer>> = Global(Mutex::new(None));

impl Timer {
    fn spawn() -> std::io::Result<Self> {
        let (sender, alarms) = mpsc::channel();
        thread::Builder::new().spawn(|| {
            for Alarm { start, flag } in alarms {
                thread::sleep((2 * PERIOD).saturating_sub(start.elapsed()));
                flag.store(true, Ordering::Relaxed);
            }
        })?;
        Ok(Self { sender, latest: None })
    }
}

pub fn set(py: Python) -> PyResult<Arc<AtomicBool>> {
    let mut timer = TIMER.lock(py);
    let Timer { sender, latest } = match &mut *timer {
        Some(timer) => timer,
        none => none.insert(Timer::spawn()?),
    };
    latest.take_if(|alarm| alarm.start.elapsed() > PERIOD);
    let alarm = latest.get_or_insert_with(|| {
        let alarm = Alarm { start: Instant::now(), flag: Arc::default() };
        sender.send(alarm.clone()).expect("the timer runs for as long as its sender exists");
        alarm
    });
    Ok(alarm.flag.clone())
}

/// A forked process has no timer thread, which may have been holding the channel's lock.
pub fn forget(py: Python) {
    std::mem::forget(TIMER.lock(py).take());
}
