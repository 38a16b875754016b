//! DBSP's inputs from the tables. They are the hash tables that Differential is given, which pass on
//! only what a query reads; `add_input_map` would sort and store every whole row in the circuit.

use dbsp::typed_batch::IndexedZSetReader;
use dbsp::utils::Tup2;
use dbsp::{DBData, IndexedZSetHandle, OrdIndexedZSet, RootCircuit, Stream, ZWeight};
use peers::Run;
use peers::tpch::keyed::{Keyed, Reader, Sales};
use peers::tpch::lines::Line;
use peers::tpch::rows::{Item, Order, Row, sales, table};
use peers::window::{Sink, feed, series};

pub type Rows<K, V> = Stream<RootCircuit, OrdIndexedZSet<K, V>>;

/// What a query reads of a row: a key, a value and a factor for the weight.
pub trait Pick<R, K, V>: Fn(&R) -> Option<(K, V, isize)> + 'static {}
impl<R, K, V, F: Fn(&R) -> Option<(K, V, isize)> + 'static> Pick<R, K, V> for F {}

struct Picker<K, V, F> {
    input: IndexedZSetHandle<K, V>,
    picked: Vec<Tup2<K, Tup2<V, ZWeight>>>,
    pick: F,
}

impl<R, K: DBData, V: DBData, F: Pick<R, K, V>> Reader<R> for Picker<K, V, F> {
    fn update(&mut self, row: &R, weight: isize) {
        if let Some((key, value, factor)) = (self.pick)(row) {
            self.picked.push(Tup2(key, Tup2(value, (weight * factor) as ZWeight)));
        }
    }

    fn tick(&mut self) {
        if !self.picked.is_empty() {
            self.input.append(&mut self.picked);
        }
    }
}

fn select<R: Row, K: DBData, V: DBData>(
    table: &mut Keyed<R>,
    circuit: &RootCircuit,
    pick: impl Pick<R, K, V>,
) -> Rows<K, V> {
    let (rows, input) = circuit.add_input_indexed_zset();
    table.add_reader(Picker { input, picked: vec![], pick });
    rows
}

/// What a query is built from.
pub struct Store<'a> {
    run: &'a Run,
    circuit: RootCircuit,
    sales: Sales,
    /// Each loads a fixed table, and then holds it.
    fixed: Vec<Box<dyn FnMut(&Run)>>,
}

impl Store<'_> {
    pub fn orders<K: DBData, V: DBData>(&mut self, pick: impl Pick<Order, K, V>) -> Rows<K, V> {
        select(&mut self.sales.0, &self.circuit, pick)
    }

    pub fn items<K: DBData, V: DBData>(&mut self, pick: impl Pick<Item, K, V>) -> Rows<K, V> {
        select(&mut self.sales.1, &self.circuit, pick)
    }

    /// From one of the other tables, which is then loaded.
    pub fn fixed<R: Row, K: DBData, V: DBData>(&mut self, pick: impl Pick<R, K, V>) -> Rows<K, V> {
        let mut keyed = Keyed::new();
        let rows = select(&mut keyed, &self.circuit, pick);
        self.fixed.push(Box::new(move |run| {
            feed(run, &table::<R>(&run.data), |rows| keyed.send(rows, 1));
            run.time("load", || keyed.tick());
        }));
        rows
    }

    /// Sends the changes of `rows` to the run's digest.
    pub fn watch<K: DBData, V: DBData>(&self, rows: Rows<K, V>, line: fn(K, V) -> Line) {
        let digest = self.run.output.clone();
        rows.inspect(move |batch| {
            for (key, value, weight) in batch.iter() {
                digest.add(&line(key, value), weight as isize);
            }
        });
    }
}

pub type Query = fn(&mut Store);

/// A load is one transaction, which measured no slower than stepping while it is fed.
pub fn measure(run: &Run, query: Query) {
    let (circuit, (mut input, mut fixed)) = run.time("load", || {
        RootCircuit::build(|circuit| {
            let sales = Sales(Keyed::new(), Keyed::new());
            let mut store = Store { run, circuit: circuit.clone(), sales, fixed: vec![] };
            query(&mut store);
            Ok((store.sales, store.fixed))
        })
        .unwrap()
    });
    let table = sales(&run.data);
    fixed.iter_mut().for_each(|load| load(run));
    feed(run, &table, |rows| input.send(rows, 1));
    let commit = |input: &mut Sales| {
        input.tick();
        circuit.transaction().unwrap();
    };
    run.time("load", || commit(&mut input));
    series(run, &table, |(old, new)| {
        input.send(old, -1);
        input.send(new, 1);
        commit(&mut input);
    });
    // Its allocator keeps what it frees, and the files are resident.
    run.omit_memory();
    run.finish();
}
