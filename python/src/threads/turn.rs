//! One queue for all calls, and for forks. A call starts once no earlier one conflicts with it.
//!
//! A call claims everything that it will use at once, so two calls cannot each hold what the other
//! wants. The order of arrival is kept, so a busy thread cannot starve another.

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::thread::{self, Thread};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use super::global::Global;

pub const SIGNAL_POLL: std::time::Duration = std::time::Duration::from_millis(50);

/// A value that Python threads share. It is used only in a turn that claims it, so its lock never waits.
pub struct Shared<T>(RwLock<T>);

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Claim {
    address: usize,
    access: Access,
}

/// The right to use what was claimed, during which no other thread forks.
pub struct Turn<'py> {
    pub(super) py: Python<'py>,
}

#[derive(Clone, Copy, PartialEq)]
enum Request {
    Call([Option<Claim>; 2]),
    Fork,
}

/// A thread has several if a callback or a signal handler makes a call. They end in reverse order.
struct Ticket {
    thread: Thread,
    request: Request,
    has_started: bool,
}

static QUEUE: Global<Vec<Ticket>> = Global(Mutex::new(Vec::new()));

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(RwLock::new(value))
    }

    pub fn claim(&self, access: Access) -> Claim {
        Claim { address: std::ptr::from_ref(self).addr(), access }
    }

    /// A turn that claims this value alone.
    pub fn turn<'py>(&self, py: Python<'py>, access: Access) -> PyResult<Turn<'py>> {
        Turn::take(py, [Some(self.claim(access)), None])
    }

    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Claim {
    fn conflicts(self, other: Self) -> bool {
        self.address == other.address && [self.access, other.access].contains(&Access::Write)
    }
}

impl Ticket {
    fn is_on(&self, thread: &Thread) -> bool {
        self.thread.id() == thread.id()
    }

    fn conflicts(&self, other: &Self) -> bool {
        match (self.request, other.request) {
            (Request::Call(ours), Request::Call(theirs)) => {
                ours.iter().flatten().any(|a| theirs.iter().flatten().any(|b| a.conflicts(*b)))
            }
            _ => !self.is_on(&other.thread),
        }
    }
}

/// The index of the calling thread's innermost ticket.
fn own_ticket(queue: &[Ticket]) -> Option<usize> {
    let thread = thread::current();
    queue.iter().rposition(|it| it.is_on(&thread))
}

/// The tickets that one must wait for. A nested call overtakes those that have not started, since
/// they may be waiting for the call that it is nested in.
fn blockers(queue: &[Ticket], index: usize) -> impl Iterator<Item = &Ticket> {
    let ticket = &queue[index];
    let is_nested = queue[..index].iter().any(|it| it.is_on(&ticket.thread));
    let is_ahead = move |at, it: &Ticket| it.has_started || (at < index && !is_nested);
    let ahead = queue.iter().enumerate().filter(move |&(at, it)| at != index && is_ahead(at, it));
    ahead.map(|(_, it)| it).filter(|it| it.conflicts(ticket))
}

/// Says whether the request started at once.
fn enqueue(py: Python, request: Request) -> bool {
    let mut queue = QUEUE.lock(py);
    let has_started = queue.is_empty();
    queue.push(Ticket { thread: thread::current(), request, has_started });
    has_started
}

/// Waits until the calling thread's ticket starts, or `check` fails.
fn wait<E>(py: Python, check: impl Fn() -> Result<(), E>) -> Result<(), E> {
    loop {
        {
            let mut queue = QUEUE.lock(py);
            let index = own_ticket(&queue).expect("the thread has queued");
            if blockers(&queue, index).next().is_none() {
                queue[index].has_started = true;
                return Ok(());
            }
        }
        check()?;
        py.detach(|| thread::park_timeout(SIGNAL_POLL));
    }
}

fn wait_through_signals(py: Python, request: Request) {
    if !enqueue(py, request) {
        let Ok(()) = wait(py, || Ok::<_, Infallible>(()));
    }
}

/// Ends the calling thread's innermost ticket, and wakes those that can now start.
fn leave(py: Python) {
    let mut queue = QUEUE.lock(py);
    let index = if queue.len() == 1 { Some(0) } else { own_ticket(&queue) };
    queue.remove(index.expect("the thread has queued"));
    for (index, ticket) in queue.iter().enumerate() {
        if !ticket.has_started && blockers(&queue, index).next().is_none() {
            ticket.thread.unpark();
        }
    }
}

fn check_not_reentrant(py: Python) -> PyResult<()> {
    let (queue, thread) = (QUEUE.lock(py), thread::current());
    let index = own_ticket(&queue).expect("the thread has queued");
    match blockers(&queue, index).any(|it| it.is_on(&thread)) {
        true => Err(PyRuntimeError::new_err(
            "a signal handler cannot use a world that the interrupted call is using",
        )),
        false => Ok(()),
    }
}

impl<'py> Turn<'py> {
    /// It keeps the GIL unless it has to wait, and fails if a signal raises an exception meanwhile.
    pub fn take(py: Python<'py>, claims: [Option<Claim>; 2]) -> PyResult<Self> {
        let has_started = enqueue(py, Request::Call(claims));
        let turn = Self { py };
        if !has_started {
            wait(py, || check_not_reentrant(py).and_then(|()| py.check_signals()))?;
        }
        Ok(turn)
    }

    /// It waits only for a fork.
    pub(super) fn without_claims(py: Python<'py>) -> Self {
        wait_through_signals(py, Request::Call([None; 2]));
        Self { py }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        leave(self.py);
    }
}

/// Python would ignore an exception from this hook, and fork all the same.
#[pyfunction]
pub fn begin_fork(py: Python) {
    wait_through_signals(py, Request::Fork);
}

/// There is no fork's ticket if the module was imported while the fork was under way.
#[pyfunction]
pub fn end_fork(py: Python) {
    let queue = QUEUE.lock(py);
    if own_ticket(&queue).is_some_and(|index| queue[index].request == Request::Fork) {
        drop(queue);
        leave(py);
    }
}

pub fn forget_other_threads(py: Python) {
    let thread = thread::current();
    QUEUE.lock(py).retain(|it| it.is_on(&thread));
}
