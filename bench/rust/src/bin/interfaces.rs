//! The Rust side of `suites/interfaces.ts`.

use differential_dataflow::input::Input as _;
use differential_dataflow::operators::CountTotal;
use peers::tables::{Order, order_rows};
use peers::window::{Input, Sink, Time};
use peers::{Run, Session};
use std::collections::HashMap;
use timely::worker::Worker;

/// Gets old rows from a map, as db-ivm does here. `operators.rs` times `arrange_from_upsert`.
struct Keyed {
    input: Input<Order>,
    rows: HashMap<u32, Order>,
    size: u32,
}

impl Sink<Order> for Keyed {
    fn send(&mut self, rows: Vec<Order>, weight: isize) {
        if weight < 0 {
            return;
        }
        for row in rows {
            if let Some(old) = self.rows.insert(row.id % self.size, row.clone()) {
                self.input.remove(old);
            }
            self.input.insert(row);
        }
    }

    fn tick(&mut self) -> Time {
        self.input.tick()
    }
}

fn keyed(run: &Run, worker: &mut Worker) {
    let mut session = Session::new(run);
    let input = run.time("load", || {
        worker.dataflow(|scope| {
            let (input, orders) = scope.new_collection();
            session.watch(orders.map(|order: Order| order.amount).count_total());
            input
        })
    });
    let keyed = Keyed { input, rows: HashMap::new(), size: run.size as u32 };
    session.slide(worker, keyed, &order_rows(run.size));
}

fn main() {
    peers::main(&[("keyed", keyed)]);
}
