//! Differential's inputs from the tables.

use differential_dataflow::Data;
use differential_dataflow::input::Input as _;
use peers::queries::Rows;
use peers::tpch::keyed::{Keyed, Reader, Sales};
use peers::tpch::rows::{Item, Order, Row, sales, table};
use peers::window::{Input, Sink, Time};
use peers::{Run, Session};
use timely::dataflow::Scope;
use timely::worker::Worker;

struct Picker<D: Data, F>(Input<D>, F);

impl<R, D: Data, F: Fn(&R) -> Option<D>> Reader<R> for Picker<D, F> {
    fn update(&mut self, row: &R, weight: isize) {
        if let Some(picked) = self.1(row) {
            self.0.update(picked, weight);
        }
    }

    fn tick(&mut self) {
        Sink::tick(&mut self.0);
    }
}

fn select<'scope, R: Row, D: Data>(
    table: &mut Keyed<R>,
    scope: Scope<'scope, Time>,
    pick: impl Fn(&R) -> Option<D> + 'static,
) -> Rows<'scope, D> {
    let (input, rows) = scope.new_collection();
    table.add_reader(Picker(input, pick));
    rows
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
        select(&mut self.sales.0, self.scope, pick)
    }

    pub fn items<D: Data>(
        &mut self,
        pick: impl Fn(&Item) -> Option<D> + 'static,
    ) -> Rows<'scope, D> {
        select(&mut self.sales.1, self.scope, pick)
    }

    /// From one of the other tables, which is then loaded.
    pub fn fixed<R: Row, D: Data>(
        &mut self,
        pick: impl Fn(&R) -> Option<D> + 'static,
    ) -> Rows<'scope, D> {
        let mut keyed = Keyed::new();
        let rows = select(&mut keyed, self.scope, pick);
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
