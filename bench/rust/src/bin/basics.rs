//! The Rust side of `suites/basics.ts`.

use differential_dataflow::operators::CountTotal;
use peers::tables::{customer_pairs, graph, keys_of, order_pairs, order_rows};
use peers::{Run, Table, draw, queries, row, slide};
use timely::worker::Worker;

row!(Customer { id: String, name: String, region: String });

fn degrees(run: &Run, worker: &mut Worker) {
    slide!(run, worker, edges = graph(run.size) => queries::degrees(edges));
}

fn join(run: &Run, worker: &mut Worker) {
    slide!(run, worker, orders = order_pairs(run.size), customers = customer_pairs(run.size) => {
        queries::by_region(orders, customers)
    });
}

fn rows(run: &Run, worker: &mut Worker) {
    let customer_rows = Table::new(keys_of(run.size), |i| Customer {
        id: format!("customer-{i}"),
        name: format!("Name {i}"),
        region: format!("region-{}", draw(1, i, 100)),
    });
    slide!(run, worker, orders = order_rows(run.size), customers = customer_rows => {
        let customers = customers.map(|customer| (customer.id.clone(), customer));
        orders
            .map(|order| (order.customer.clone(), order))
            .join_map(customers, |_, order, customer| (customer.region.clone(), order.amount))
            .explode(|(region, amount)| Some((region, amount as isize)))
            .count_total()
    });
}

fn bfs(run: &Run, worker: &mut Worker) {
    let root = draw(0, run.size - 1, keys_of(run.size));
    let root = Table::new(1, move |_| root);
    slide!(run, worker, edges = graph(run.size), roots = root => queries::hops(edges, roots));
}

fn main() {
    peers::main(&[("degrees", degrees), ("join", join), ("rows", rows), ("bfs", bfs)]);
}
