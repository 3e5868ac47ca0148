//! The threads that share a helper's rows.
//!
//! The caller takes tasks too, and waits only for those that another thread has started. So a job
//! ends even if the pool is busy, could not be started, or was left behind by `fork`.
//!
//! Workers live as long as some thread that has used them. They therefore never keep the process
//! alive, and are gone before the library is unloaded.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

use crate::environment::{setting, warn};
use crate::process::{Owner, SignalMask, Thread, per_thread, unnoticed};

const MOST_THREADS: usize = 256;

type Task<'a> = &'a (dyn Fn(usize) + Sync);

struct Job {
    task: Task<'static>,
    /// The signals that a worker blocks while it runs a task. At other times it blocks all.
    mask: SignalMask,
    count: usize,
    started: usize,
    ended: usize,
}

struct Pool {
    job: Option<Job>,
    /// How many threads have a [`Caller`].
    callers: usize,
    /// `None` for one that could not be started. The others do its share.
    workers: Vec<Option<Thread>>,
    /// A worker ends when this is no longer the number that it was started with.
    generation: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    job: None,
    callers: 0,
    workers: Vec::new(),
    generation: 0,
});
static POSTED: Condvar = Condvar::new();
static ENDED: Condvar = Condvar::new();
static OWNER: Owner = Owner::new();

fn parse(wanted: &str, processors: usize) -> (usize, Option<String>) {
    let default = processors.min(MOST_THREADS);
    match wanted.parse() {
        Ok(count @ 1..=MOST_THREADS) => (count, None),
        _ if wanted.is_empty() => (default, None),
        _ => {
            let rule = format!("a number from 1 to {MOST_THREADS}");
            let warning = format!("FREIA_THREADS is {wanted:?}, not {rule}; using {default}");
            (default, Some(warning))
        }
    }
}

pub(crate) fn threads() -> usize {
    // Not a `OnceLock`, which a `fork` on another thread could leave locked.
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    if THREADS.load(Relaxed) == 0 {
        let processors = unnoticed(thread::available_parallelism).map_or(1, NonZero::get);
        let (count, warning) = parse(&setting("FREIA_THREADS"), processors);
        if THREADS.compare_exchange(0, count, Relaxed, Relaxed).is_ok() {
            warning.into_iter().for_each(warn);
        }
    }
    THREADS.load(Relaxed)
}

type Locked = MutexGuard<'static, Pool>;

fn lock() -> Locked {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs tasks until none is left to start.
fn help(mut pool: Locked, is_worker: bool) -> Locked {
    while let Some(job) = pool.job.as_mut().filter(|job| job.started < job.count) {
        let (task, mask, index) = (job.task, job.mask, job.started);
        job.started += 1;
        drop(pool);
        if is_worker {
            mask.during(|| task(index));
        } else {
            task(index);
        }
        pool = lock();
        if let Some(job) = &mut pool.job {
            job.ended += 1;
            if job.ended == job.count {
                ENDED.notify_one();
            }
        }
    }
    pool
}

fn work(generation: usize) {
    let mut pool = lock();
    loop {
        pool = help(pool, true);
        if pool.generation != generation {
            return;
        }
        pool = POSTED.wait(pool).unwrap_or_else(PoisonError::into_inner);
    }
}

/// Held by each thread that has used the pool. The last to be dropped stops the workers.
struct Caller;

impl Default for Caller {
    fn default() -> Self {
        lock().callers += 1;
        Caller
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        if !OWNER.is_this_process() {
            return;
        }
        let mut pool = lock();
        pool.callers -= 1;
        if pool.callers == 0 {
            pool.generation += 1;
            let workers = mem::take(&mut pool.workers);
            drop(pool);
            POSTED.notify_all();
            workers.into_iter().flatten().for_each(Thread::join);
        }
    }
}

impl Caller {
    /// False if the pool is busy with another job.
    fn share(&self, count: usize, task: Task) -> bool {
        let (mask, wanted) = (SignalMask::all_but_faults(), count.min(threads()) - 1);
        let mut pool = lock();
        if pool.job.is_some() {
            return false;
        }
        while pool.workers.len() < wanted {
            let generation = pool.generation;
            let worker = Thread::start(c"freia", move || work(generation));
            pool.workers.push(worker);
        }
        pool.job = Some(Job {
            // SAFETY: every call of the task has ended, and the job is gone, before this returns.
            task: unsafe { mem::transmute::<Task, Task<'static>>(task) },
            mask,
            count,
            started: 0,
            ended: 0,
        });
        POSTED.notify_all();
        let is_running = |pool: &mut Pool| pool.job.as_ref().is_some_and(|job| job.ended < count);
        let pool = ENDED.wait_while(help(pool, false), is_running);
        pool.unwrap_or_else(PoisonError::into_inner).job = None;
        true
    }
}

/// Calls `task` once for each index. It must not panic.
pub(crate) fn for_each(count: usize, task: Task) {
    let share = || per_thread::with(|caller: &Caller| caller.share(count, task));
    if !(count > 1 && OWNER.is_this_process() && unnoticed(share) == Some(true)) {
        (0..count).for_each(task);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn callers_on_several_threads_each_get_every_task_run_once() {
        let caller = || {
            for count in (0..9).cycle().take(500) {
                let runs: Vec<_> = (0..count).map(|_| AtomicUsize::new(0)).collect();
                for_each(count, &|index| _ = runs[index].fetch_add(1, Relaxed));
                assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
            }
        };
        thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(caller)));
    }

    #[test]
    fn a_bad_thread_count_is_named_and_replaced() {
        assert_eq!(parse("3", 8), (3, None));
        assert_eq!(parse("", 8), (8, None));
        let warning = "FREIA_THREADS is \"0\", not a number from 1 to 256; using 8";
        assert_eq!(parse("0", 8), (8, Some(warning.to_owned())));
    }
}
