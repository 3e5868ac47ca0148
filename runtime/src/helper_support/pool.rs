//! The threads that share a helper's rows.
//!
//! The caller takes tasks too, and waits only for those that another thread has started. So a job
//! ends even if the pool is busy, could not be started, or was left behind by `fork`.

use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::{process, thread};

use crate::environment::{setting, warn};

const MOST_THREADS: usize = 256;

type Task<'a> = &'a (dyn Fn(usize) + Sync);

struct Job {
    task: Option<Task<'static>>,
    count: usize,
    started: usize,
    ended: usize,
}

static JOB: Mutex<Job> = Mutex::new(Job {
    task: None,
    count: 0,
    started: 0,
    ended: 0,
});
static POSTED: Condvar = Condvar::new();
static ENDED: Condvar = Condvar::new();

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
    static THREADS: OnceLock<usize> = OnceLock::new();
    *THREADS.get_or_init(|| {
        let processors = thread::available_parallelism().map_or(1, NonZero::get);
        let (count, warning) = parse(&setting("FREIA_THREADS"), processors);
        warning.into_iter().for_each(warn);
        count
    })
}

fn lock() -> MutexGuard<'static, Job> {
    JOB.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs tasks until none is left to start.
fn help(mut job: MutexGuard<'static, Job>) -> MutexGuard<'static, Job> {
    while let Some(task) = job.task.filter(|_| job.started < job.count) {
        let index = job.started;
        job.started += 1;
        drop(job);
        task(index);
        job = lock();
        job.ended += 1;
        if job.ended == job.count {
            ENDED.notify_one();
        }
    }
    job
}

/// Starts the workers, once. False in a child of the process that did.
fn has_workers() -> bool {
    static OWNER: OnceLock<u32> = OnceLock::new();
    static START: Once = Once::new();
    if *OWNER.get_or_init(process::id) != process::id() {
        return false;
    }
    let start = || {
        for _ in 1..threads() {
            // Without this worker, the others do its share.
            let _ = thread::Builder::new().name("freia".to_owned()).spawn(|| {
                let mut job = lock();
                loop {
                    job = POSTED
                        .wait(help(job))
                        .unwrap_or_else(PoisonError::into_inner);
                }
            });
        }
    };
    START.call_once(|| crate::signals::while_blocked(start));
    true
}

/// Calls `task` once for each index. It must not panic.
pub(crate) fn for_each(count: usize, task: Task) {
    let Some(mut job) = has_workers().then(lock).filter(|job| job.task.is_none()) else {
        return (0..count).for_each(task);
    };
    // SAFETY: every call of the task has ended, and the job has dropped it, before this returns.
    let task = unsafe { std::mem::transmute::<Task, Task<'static>>(task) };
    *job = Job {
        task: Some(task),
        count,
        started: 0,
        ended: 0,
    };
    POSTED.notify_all();
    let job = ENDED.wait_while(help(job), |job| job.ended < job.count);
    job.unwrap_or_else(PoisonError::into_inner).task = None;
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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
