//! The Rust side of `suites/shapes.ts`.

use differential_dataflow::ExchangeData;
use differential_dataflow::input::Input as _;
use differential_dataflow::operators::CountTotal;
use peers::tables::{Float, Pair, customer_pairs, graph, keys_of, order_pairs};
use peers::window::{Input, Sink, Time};
use peers::{Run, Session, Table, draw, queries, row, slide};
use std::hash::Hash;
use timely::worker::Worker;

fn reshape<K: 'static, V: 'static>(
    Table { rows, row }: Table<Pair>,
    key: fn(u32) -> K,
    value: fn(u32) -> V,
) -> Table<(K, V)> {
    Table::new(rows, move |i| {
        let pair = row(i);
        (key(pair.0), value(pair.1))
    })
}

fn join_values<K: ExchangeData + Hash, V: ExchangeData>(
    run: &Run,
    worker: &mut Worker,
    orders: Table<Pair>,
    key: fn(u32) -> K,
    value: fn(u32) -> V,
) {
    let left = reshape(orders, key, value);
    let right = reshape(customer_pairs(run.size), key, |region| region);
    slide!(run, worker, orders = left, customers = right => queries::by_region(orders, customers));
}

fn join<K: ExchangeData + Hash>(
    run: &Run,
    worker: &mut Worker,
    orders: Table<Pair>,
    key: fn(u32) -> K,
) {
    join_values(run, worker, orders, key, |id| id);
}

row! { Wide {
    a: u32, b: String, c: u32, d: String, e: u32, f: String, g: u32, h: String, i: u32, j: String,
    k: u32, l: Float, m: u32, n: bool, o: u32, p: Option<u32>, q: u32, r: u32, s: u32, t: String,
} }

#[rustfmt::skip]
fn wide_row(id: u32) -> (u32, Wide) {
    let n = |field| draw(field, id as usize, 1_000_000);
    let s = |field| format!("text {}", n(field));
    (id, Wide {
        a: n(1), b: s(2), c: n(3), d: s(4), e: n(5), f: s(6), g: n(7), h: s(8), i: n(9), j: s(10),
        k: n(11), l: (n(12) as f64 / 8.0).into(), m: n(13), n: n(14) > 500_000, o: n(15), p: None,
        q: n(17), r: n(18), s: n(19), t: "the same".to_owned(),
    })
}

fn shared_indexes(run: &Run, worker: &mut Worker) {
    let (size, keys) = (run.size, keys_of(run.size));
    let tickets = Table::new(keys, move |i| (draw(4, i, keys), draw(5, i, 4)));
    slide!(run, worker, orders = order_pairs(size), customers = customer_pairs(size),
        tickets = tickets => |session| {
        let [orders, customers, tickets] = [orders, customers, tickets].map(|all| all.arrange_by_key());
        for joined in [
            orders.clone().join_core(customers.clone(), |_, _, region| Some(*region)),
            orders.join_core(tickets.clone(), |_, _, priority| Some(*priority)),
            tickets.join_core(customers, |_, priority, region| Some(4 * region + priority)),
        ] {
            session.watch(joined.count_total());
        }
    });
}

/// The join on integer keys, with the customer of order `i` given by `customer(i, keys)`.
fn ordered(run: &Run, worker: &mut Worker, customer: fn(usize, usize) -> usize) {
    let keys = keys_of(run.size);
    join(run, worker, Table::new(run.size, move |i| (customer(i, keys) as u32, i as u32)), |id| id);
}

/// After the load, gives each change a time of its own.
struct EachAtItsOwnTime(Input<Pair>);

impl Sink<Pair> for EachAtItsOwnTime {
    fn send(&mut self, rows: Vec<Pair>, weight: isize) {
        for row in rows {
            self.0.update(row, weight);
            if *self.0.time() > 0 {
                self.0.advance_to(self.0.time() + 1);
            }
        }
    }

    fn tick(&mut self) -> Time {
        self.0.tick()
    }
}

fn many_times(run: &Run, worker: &mut Worker) {
    let mut session = Session::new(run);
    let input = run.time("load", || {
        worker.dataflow(|scope| {
            let (input, edges) = scope.new_collection();
            session.watch(queries::degrees(edges));
            input
        })
    });
    session.slide(worker, EachAtItsOwnTime(input), &graph(run.size));
}

fn main() {
    peers::main(&[
        ("wide-rows", |run, worker| {
            join_values(run, worker, order_pairs(run.size), |id| id, wide_row)
        }),
        ("floats", |run, worker| {
            let key = |id| Float::from(id as f64 * 0.37 + 0.1);
            join_values(run, worker, order_pairs(run.size), key, |id| Float::from(id as f64 / 7.0))
        }),
        ("long-strings", |run, worker| {
            join(run, worker, order_pairs(run.size), |id| {
                format!("{}{id}", "/a/long/path".repeat(16))
            })
        }),
        ("composite-keys", |run, worker| {
            join(run, worker, order_pairs(run.size), |id| (format!("tenant-{}", id % 50), id / 50))
        }),
        ("bigints", |run, worker| {
            join(run, worker, order_pairs(run.size), |id| (1u64 << 60) + id as u64)
        }),
        ("dates", |run, worker| {
            join(run, worker, order_pairs(run.size), |id| 1_700_000_000_000 + 60_000 * id as u64)
        }),
        ("sorted", |run, worker| ordered(run, worker, |i, keys| (i / 5 + i / 5 / keys) % keys)),
        ("reversed", |run, worker| {
            ordered(run, worker, |i, keys| keys - 1 - (i / 5 + i / 5 / keys) % keys)
        }),
        ("hot-key", |run, worker| {
            ordered(run, worker, |i, keys| (draw(3, i, 2) * draw(0, i, keys)) as usize)
        }),
        ("all-equal", |run, worker| join(run, worker, Table::new(run.size, |_| (0, 0)), |id| id)),
        ("shared-indexes", shared_indexes),
        ("many-times", many_times),
    ]);
}
