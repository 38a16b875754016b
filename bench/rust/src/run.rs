//! What a contender measures with, as in `harness/run.ts`. Each worker has a `Run`; the figures
//! are those of worker 0.

use crate::digest::{Fingerprint, mix};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::time::Instant;
use timely::worker::Worker;

const MIN_ROUNDS: usize = 4;
const MAX_ROUNDS: usize = 100_000;

/// The digest of a collection, which all workers add to.
#[derive(Clone, Default)]
pub struct Digest(Arc<AtomicU32>);

impl Digest {
    pub fn add(&self, record: &impl Fingerprint, weight: isize) {
        self.0.fetch_add(record.fingerprint().wrapping_mul(weight as u32), Ordering::Relaxed);
    }

    pub fn value(&self) -> i32 {
        self.0.load(Ordering::Relaxed) as i32
    }
}

#[derive(Clone, Default)]
pub struct Run {
    pub size: usize,
    pub seconds: f64,
    pub batches: Vec<usize>,
    /// The path of the workload's input, if it has one.
    pub data: String,
    pub output: Digest,
    pub index: usize,
    pub peers: usize,
    /// Rounds done in all series, and the count at which worker 0 has ended the latest series.
    done: RefCell<usize>,
    stop: Arc<AtomicUsize>,
    idle: Cell<Option<f64>>,
    metrics: RefCell<Vec<(String, &'static str, Vec<f64>)>>,
    checks: RefCell<BTreeMap<String, i64>>,
}

impl Run {
    /// Records a figure measured by hand. The unit is "s", "bytes" or "count".
    pub fn record(&self, metric: &str, unit: &'static str, samples: Vec<f64>) {
        self.metrics.borrow_mut().push((metric.to_owned(), unit, samples));
    }

    /// Records an output that the other contenders must match.
    pub fn check(&self, label: &str, value: i64) {
        self.checks.borrow_mut().insert(label.to_owned(), value);
    }

    /// Leaves all that is resident now, such as a file of input, out of the figure for memory.
    pub fn discount_memory(&self) {
        self.idle.set(resident_bytes("VmRSS:"));
    }

    /// Records no figure for memory.
    pub fn omit_memory(&self) {
        self.idle.set(None);
    }

    /// Records what is resident once the allocator has given back all that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    pub fn record_retained(&self) {
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> i32;
        }
        malloc_trim(0);
        let retained = resident_bytes("VmRSS:").unwrap() - self.idle.get().unwrap();
        self.record("retained", "bytes", vec![retained]);
    }

    /// Times `work` and adds that to `metric`.
    pub fn time<T>(&self, metric: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        let elapsed = start.elapsed().as_secs_f64();
        let mut metrics = self.metrics.borrow_mut();
        match metrics.iter_mut().find(|entry| entry.0 == metric) {
            Some(entry) => entry.2[0] += elapsed,
            None => metrics.push((metric.to_owned(), "s", vec![elapsed])),
        }
        self.check(metric, self.output.value().into());
        result
    }

    /// Times `work` on what an untimed `prepare` gives until the time is up, and returns the number
    /// of rounds. With several workers, `work` must wait for worker 0 to begin the same round.
    pub fn rounds<P>(
        &self,
        metric: &str,
        mut prepare: impl FnMut(usize) -> P,
        mut work: impl FnMut(P),
    ) -> usize {
        let (began, mut samples, mut chain) = (Instant::now(), Vec::new(), 0u32);
        let mut done = self.done.borrow_mut();
        loop {
            let round = samples.len() + 1;
            *done += 1;
            let late = round >= MIN_ROUNDS && began.elapsed().as_secs_f64() >= self.seconds;
            if self.index == 0 && (late || round == MAX_ROUNDS) {
                self.stop.store(*done, Ordering::SeqCst);
            }
            let prepared = prepare(round - 1);
            let start = Instant::now();
            work(prepared);
            samples.push(start.elapsed().as_secs_f64());
            chain = mix(chain.wrapping_add(self.output.value() as u32));
            if round.is_power_of_two() {
                self.check(&format!("{metric}, round {round}"), (chain as i32).into());
            }
            if self.stop.load(Ordering::SeqCst) == *done {
                self.record(metric, "s", samples);
                return round;
            }
        }
    }

    /// Prints the figures for the parent process, and ends this one.
    pub fn finish(&self) -> ! {
        if let (Some(idle), Some(peak)) = (self.idle.get(), resident_bytes("VmHWM:")) {
            self.record("memory", "bytes", vec![peak - idle]);
        }
        let metrics: Vec<_> = (self.metrics.borrow().iter())
            .map(|(name, unit, all)| format!(r#"{name:?}:{{"unit":{unit:?},"samples":{all:?}}}"#))
            .collect();
        println!(r#"{{"metrics":{{{}}},"checks":{:?}}}"#, metrics.join(","), self.checks.borrow());
        std::process::exit(0)
    }
}

fn resident_bytes(field: &str) -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.split(field).nth(1)?.split_whitespace().next()?;
    Some(1024.0 * kilobytes.parse::<f64>().ok()?)
}

pub type Contender = fn(&Run, &mut Worker);

/// The workload and the run that the command line names: `WORKLOAD WORKERS SIZE SECONDS BATCHES DATA`.
pub fn ordered<W: Copy>(workloads: &[(&str, W)]) -> (W, Run) {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let workload = workloads.iter().find(|entry| entry.0 == args[0]).expect("unknown workload").1;
    let run = Run {
        size: args[2].parse().unwrap(),
        seconds: args[3].parse().unwrap(),
        batches: args[4].split_terminator(',').map(|batch| batch.parse().unwrap()).collect(),
        data: args[5].clone(),
        peers: args[1].parse().unwrap(),
        idle: resident_bytes("VmRSS:").into(),
        ..Run::default()
    };
    (workload, run)
}

/// Runs the workload that the command line names, on each worker.
pub fn main(workloads: &[(&str, Contender)]) {
    let (contender, run) = ordered(workloads);
    let (peers, shared) = (run.peers, std::sync::Mutex::new(run));
    let config = if peers == 1 { timely::Config::thread() } else { timely::Config::process(peers) };
    let workers = timely::execute(config, move |worker| {
        let run = Run { index: worker.index(), ..shared.lock().unwrap().clone() };
        contender(&run, worker);
        if run.index == 0 {
            run.finish();
        }
    });
    for result in workers.unwrap().join() {
        result.unwrap();
    }
}
