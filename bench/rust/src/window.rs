//! Loading tables and sliding a window over one, as in `harness/window.ts`. Each worker feeds an
//! equal share of the rows.

use crate::{Fingerprint, Run};
use differential_dataflow::input::InputSession;
use differential_dataflow::{Data, VecCollection};
use std::ops::Range;
use timely::dataflow::ProbeHandle;
use timely::worker::Worker;

const CHUNK: usize = 1024;
const REWIND_BATCH: usize = 10_000;

pub type Time = u32;
pub type Input<D> = InputSession<Time, D, isize>;

pub struct Table<D> {
    pub rows: usize,
    pub row: Box<dyn Fn(usize) -> D>,
}

impl<D> Table<D> {
    pub fn new(rows: usize, row: impl Fn(usize) -> D + 'static) -> Self {
        Self { rows, row: Box::new(row) }
    }

    /// This worker's share of the rows in `range`.
    pub fn share(&self, run: &Run, range: Range<usize>) -> Vec<D> {
        range.filter(|index| index % run.peers == run.index).map(&self.row).collect()
    }
}

/// Where a table's rows go.
pub trait Sink<D> {
    fn send(&mut self, rows: Vec<D>, weight: isize);
    /// Ends the current time, and returns the next.
    fn tick(&mut self) -> Time;
}

impl<D: Data> Sink<D> for Input<D> {
    fn send(&mut self, rows: Vec<D>, weight: isize) {
        rows.into_iter().for_each(|row| self.update(row, weight));
    }

    fn tick(&mut self) -> Time {
        self.advance_to(self.time() + 1);
        self.flush();
        *self.time()
    }
}

/// A dataflow's probe, and the inputs that are loaded once. Those stay open and advance with each
/// commit, as they do in the other engines.
pub struct Session<'a> {
    pub run: &'a Run,
    pub probe: ProbeHandle<Time>,
    ticks: Vec<Box<dyn FnMut() -> Time>>,
}

impl<'a> Session<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self { run, probe: ProbeHandle::new(), ticks: Vec::new() }
    }

    /// Sends the changes of `output` to the run's digest, and makes commits wait for them.
    pub fn watch<D: Data + Fingerprint>(&self, output: VecCollection<'_, Time, D>) {
        let digest = self.run.output.clone();
        output
            .inspect(move |(record, _, weight)| digest.add(record, *weight))
            .probe_with(&self.probe);
    }

    /// Loads a table that does not change.
    pub fn fix<D>(
        &mut self,
        worker: &mut Worker,
        mut input: impl Sink<D> + 'static,
        table: &Table<D>,
    ) {
        self.feed(worker, &mut input, table);
        self.ticks.push(Box::new(move || input.tick()));
    }

    /// Loads a table and commits.
    pub fn load<D>(&mut self, worker: &mut Worker, input: &mut impl Sink<D>, table: &Table<D>) {
        self.feed(worker, input, table);
        self.run.time("load", || self.commit(worker, input));
    }

    /// Loads a table, and measures a series of rounds for each batch size.
    pub fn slide<D>(&mut self, worker: &mut Worker, mut input: impl Sink<D>, table: &Table<D>) {
        self.load(worker, &mut input, table);
        self.series(worker, input, table);
    }

    /// Measures a series of rounds for each batch size, once `table` is loaded.
    pub fn series<D>(&mut self, worker: &mut Worker, mut input: impl Sink<D>, table: &Table<D>) {
        series(self.run, table, |(old, new)| {
            input.send(old, -1);
            input.send(new, 1);
            self.commit(worker, &mut input);
        });
    }

    pub fn commit<D>(&mut self, worker: &mut Worker, input: &mut impl Sink<D>) {
        self.ticks.iter_mut().for_each(|tick| _ = tick());
        let time = input.tick();
        worker.step_while(|| self.probe.less_than(&time));
    }

    /// Steps after each chunk, so that rows are sorted while in the cache and do not pile up.
    fn feed<D>(&self, worker: &mut Worker, input: &mut impl Sink<D>, table: &Table<D>) {
        feed(self.run, table, |rows| {
            input.send(rows, 1);
            worker.step();
        });
    }
}

/// Gives `send` the rows of `table` in chunks, and adds its time to the load.
pub fn feed<D>(run: &Run, table: &Table<D>, mut send: impl FnMut(Vec<D>)) {
    for from in (0..table.rows).step_by(CHUNK) {
        let rows = table.share(run, from..table.rows.min(from + CHUNK));
        run.time("load", || send(rows));
    }
}

/// Measures a series of rounds for each batch size. `replace` commits old rows and new ones.
pub fn series<D>(run: &Run, table: &Table<D>, mut replace: impl FnMut((Vec<D>, Vec<D>))) {
    let (rows, mut moved) = (table.rows, 0);
    let shares =
        |old, new, count| (table.share(run, old..old + count), table.share(run, new..new + count));
    for &batch in &run.batches {
        let stale = rows.min(moved);
        for from in (0..stale).step_by(REWIND_BATCH) {
            replace(shares(moved + rows - stale + from, from, REWIND_BATCH.min(stale - from)));
        }
        let metric = format!("{batch} change{}", if batch == 1 { "" } else { "s" });
        let prepare = |round| shares(round * batch, rows + round * batch, batch);
        moved = batch * run.rounds(&metric, prepare, &mut replace);
    }
}

/// Measures a query over a changing table and any number of fixed ones. The query gives its output,
/// or with `|session|` before it, watches its own.
#[macro_export]
macro_rules! slide {
    ($run:expr, $worker:expr, $first:ident = $table:expr $(, $other:ident = $fixed:expr)*
        => |$session:ident| $build:expr) => {{
        use differential_dataflow::input::Input;
        let mut $session = $crate::Session::new($run);
        let ($first, $($other),*) = ($table, $($fixed),*);
        let ($first, $($other),*) = $run.time("load", || $worker.dataflow(|scope| {
            let $first = ($first, scope.new_collection());
            $(let $other = ($other, scope.new_collection());)*
            {
                let $first = $crate::window::rows_of(&$first.0, $first.1.1);
                $(let $other = $crate::window::rows_of(&$other.0, $other.1.1);)*
                $build;
            }
            (($first.0, $first.1.0), $(($other.0, $other.1.0)),*)
        }));
        $($session.fix($worker, $other.1, &$other.0);)*
        $session.slide($worker, $first.1, &$first.0);
    }};
    ($run:expr, $worker:expr, $($name:ident = $table:expr),+ => $query:expr) => {
        $crate::slide!($run, $worker, $($name = $table),+ => |session| session.watch($query))
    };
}

/// Tells type inference that a collection holds the rows of `_table`.
pub fn rows_of<'scope, D>(
    _table: &Table<D>,
    rows: VecCollection<'scope, Time, D>,
) -> VecCollection<'scope, Time, D> {
    rows
}
