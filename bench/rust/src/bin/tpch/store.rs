//! Tables by primary key. A query picks what it needs from each row before the dataflow sees it, so
//! no whole row is ever copied into one.

use crate::rows::{Item, Order, Row, Sale, sales, table};
use differential_dataflow::Data;
use differential_dataflow::input::Input as _;
use peers::queries::Rows;
use peers::window::{Input, Sink, Time};
use peers::{Run, Session};
use rustc_hash::FxHashMap;
use timely::dataflow::Scope;
use timely::worker::Worker;

trait Reader<R> {
    fn update(&mut self, row: &R, weight: isize);
    fn tick(&mut self);
}

impl<R, D: Data, F: Fn(&R) -> Option<D>> Reader<R> for (Input<D>, F) {
    fn update(&mut self, row: &R, weight: isize) {
        if let Some(picked) = self.1(row) {
            self.0.update(picked, weight);
        }
    }

    fn tick(&mut self) {
        Sink::tick(&mut self.0);
    }
}

/// The rows lie in a vector, so that growing the map moves only keys.
pub struct Keyed<R> {
    slots: FxHashMap<(u32, u32), u32>,
    rows: Vec<R>,
    free: Vec<u32>,
    readers: Vec<Box<dyn Reader<R>>>,
    time: Time,
}

impl<R: Row> Keyed<R> {
    fn new() -> Self {
        Self { slots: FxHashMap::default(), rows: vec![], free: vec![], readers: vec![], time: 0 }
    }

    fn select<'scope, D: Data>(
        &mut self,
        scope: Scope<'scope, Time>,
        pick: impl Fn(&R) -> Option<D> + 'static,
    ) -> Rows<'scope, D> {
        let (input, rows) = scope.new_collection();
        self.readers.push(Box::new((input, pick)));
        rows
    }

    /// A removal reads only the key of `row`.
    fn write(&mut self, row: R, weight: isize) {
        let slot = if weight < 0 {
            let slot = self.slots.remove(&row.key()).expect("no such key");
            self.free.push(slot);
            slot
        } else {
            let slot = self.free.pop().unwrap_or(self.rows.len() as u32);
            assert!(self.slots.insert(row.key(), slot).is_none(), "duplicate key");
            match self.rows.get_mut(slot as usize) {
                Some(vacant) => *vacant = row,
                None => self.rows.push(row),
            }
            slot
        };
        self.readers.iter_mut().for_each(|reader| reader.update(&self.rows[slot as usize], weight));
    }
}

impl<R: Row> Sink<R> for Keyed<R> {
    fn send(&mut self, rows: Vec<R>, weight: isize) {
        rows.into_iter().for_each(|row| self.write(row, weight));
    }

    fn tick(&mut self) -> Time {
        self.readers.iter_mut().for_each(|reader| reader.tick());
        self.time += 1;
        self.time
    }
}

struct Sales(Keyed<Order>, Keyed<Item>);

impl Sink<Sale> for Sales {
    fn send(&mut self, rows: Vec<Sale>, weight: isize) {
        for row in rows {
            match row {
                Sale::Order(order) => self.0.write(order, weight),
                Sale::Item(item) => self.1.write(item, weight),
            }
        }
    }

    fn tick(&mut self) -> Time {
        self.0.tick();
        self.1.tick()
    }
}

type Loader = Box<dyn FnOnce(&mut Session, &mut Worker)>;

/// What a query is built from.
pub struct Store<'scope> {
    scope: Scope<'scope, Time>,
    sales: Sales,
    /// Each reads the file of a fixed table, and gives what loads it.
    fixed: Vec<Box<dyn FnOnce(&str) -> Loader>>,
}

impl<'scope> Store<'scope> {
    pub fn orders<D: Data>(
        &mut self,
        pick: impl Fn(&Order) -> Option<D> + 'static,
    ) -> Rows<'scope, D> {
        self.sales.0.select(self.scope, pick)
    }

    pub fn items<D: Data>(
        &mut self,
        pick: impl Fn(&Item) -> Option<D> + 'static,
    ) -> Rows<'scope, D> {
        self.sales.1.select(self.scope, pick)
    }

    /// From one of the other tables, which is then loaded.
    pub fn fixed<R: Row, D: Data>(
        &mut self,
        pick: impl Fn(&R) -> Option<D> + 'static,
    ) -> Rows<'scope, D> {
        let mut keyed = Keyed::new();
        let rows = keyed.select(self.scope, pick);
        self.fixed.push(Box::new(|folder| {
            // Never freed, so that the file counts in no figure for memory.
            let table = Box::leak(Box::new(table::<R>(folder)));
            Box::new(|session, worker| session.fix(worker, keyed, table))
        }));
        rows
    }
}

pub type Query = for<'scope> fn(&mut Store<'scope>) -> Rows<'scope, crate::Line>;

pub fn measure(run: &Run, worker: &mut Worker, query: Query) {
    let mut session = Session::new(run);
    let (mut input, fixed) = run.time("load", || {
        worker.dataflow(|scope| {
            let mut store =
                Store { scope, sales: Sales(Keyed::new(), Keyed::new()), fixed: vec![] };
            session.watch(query(&mut store));
            (store.sales, store.fixed)
        })
    });
    let loaders: Vec<_> = fixed.into_iter().map(|read| read(&run.data)).collect();
    let table = sales(&run.data);
    run.discount_memory();
    loaders.into_iter().for_each(|load| load(&mut session, worker));
    session.load(worker, &mut input, &table);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    run.record_retained();
    session.series(worker, input, &table);
}
