//! Four queries of `suites/tpch.ts` in Feldera's DBSP, with the plans of `rust/src/bin/tpch`.

mod store;

use dbsp::Runtime;
use dbsp::utils::{Tup2, Tup3, Tup4, Tup5, Tup6};
use peers::line;
use peers::tpch::lines::{decimal, pricing, whole};
use peers::tpch::rows::{Customer, Item, Order};
use store::{Query, Store, measure};

#[global_allocator]
static ALLOCATOR: dbsp::mimalloc::MiMalloc = dbsp::mimalloc::MiMalloc;

fn q1(store: &mut Store) {
    let sums = store
        .items(|l: &Item| {
            let figures = Tup4(l.quantity as i32, l.price as i32, l.discount as i32, l.tax as i32);
            (l.shipped <= 1998_09_02).then_some((Tup2(l.flag, l.status), figures, 1))
        })
        .aggregate_linear(|&Tup4(quantity, price, discount, tax)| {
            let [quantity, price, discount, tax] = [quantity, price, discount, tax].map(i64::from);
            let volume = price * (100 - discount);
            Tup6(quantity, price, volume, volume * (100 + tax), discount, 1i64)
        });
    store.watch(sums, |Tup2(flag, status), Tup6(a, b, c, d, e, f)| {
        pricing([flag, status], [a, b, c, d, e, f].map(|sum| sum as isize))
    });
}

fn q3(store: &mut Store) {
    let building = store.fixed(|c: &Customer| c.segment.is("BUILDING").then_some((c.id, (), 1)));
    let volumes =
        store.items(|l: &Item| (l.shipped > 1995_03_15).then(|| (l.order, (), l.volume())));
    let first = store
        .orders(|o: &Order| {
            (o.date < 1995_03_15).then_some((o.customer, Tup3(o.id, o.date, o.ship_priority), 1))
        })
        .join_index(&building, |_, &Tup3(id, date, rank), _| Some((id, Tup2(date, rank))))
        .join_index(&volumes, |id, &Tup2(date, rank), _| Some((Tup3(*id, date, rank), ())))
        .aggregate_linear(|_| 1i64)
        .map_index(|(&Tup3(id, date, rank), revenue)| ((), Tup4(-*revenue, date, id, rank)))
        .topk_asc(10);
    store.watch(first, |_, Tup4(revenue, date, id, rank)| {
        line!(whole(id), decimal(-revenue as isize, 4), whole(date), whole(rank))
    });
}

fn q12(store: &mut Store) {
    const MODES: [&str; 2] = ["MAIL", "SHIP"];
    let urgent = store
        .orders(|o: &Order| Some((o.id, o.priority.is("1-URGENT") || o.priority.is("2-HIGH"), 1)));
    let counts = store
        .items(|l: &Item| {
            let late = l.shipped < l.committed && l.committed < l.received;
            (late && l.received / 10000 == 1994).then_some(())?;
            Some((l.order, MODES.iter().position(|mode| l.mode.is(mode))? as u8, 1))
        })
        .join_index(&urgent, |_, mode, high| Some((*mode, *high)))
        .aggregate_linear(|high| Tup2(i64::from(*high), i64::from(!*high)));
    store.watch(counts, |mode, Tup2(high, low)| {
        line!(MODES[usize::from(mode)], decimal(high as isize, 0), decimal(low as isize, 0))
    });
}

fn q18(store: &mut Store) {
    let orders =
        store.orders(|o: &Order| Some((o.id, Tup3(o.customer, o.date, o.total as i64), 1)));
    let names = store.fixed(|c: &Customer| Some((c.id, c.name.text().to_owned(), 1)));
    let first = store
        .items(|l: &Item| Some((l.order, (), l.quantity)))
        .aggregate_linear(|_| 1i64)
        .filter(|(_, quantity)| *quantity > 250_00)
        .join_index(&orders, |id, quantity, &Tup3(customer, date, total)| {
            Some(((), Tup5(-total, date, *id, customer, *quantity)))
        })
        .topk_asc(100)
        .map_index(|(_, &Tup5(total, date, id, customer, quantity))| {
            (customer, Tup4(id, date, -total, quantity))
        })
        .join_index(&names, |customer, order, name| Some((Tup2(*customer, name.clone()), *order)));
    store.watch(first, |Tup2(customer, name), Tup4(id, date, total, quantity)| {
        let (total, quantity) = (decimal(total as isize, 2), decimal(quantity as isize, 2));
        line!(name, whole(customer), whole(id), whole(date), total, quantity)
    });
}

fn main() {
    let queries: [(&str, Query); 4] = [("q1", q1), ("q3", q3), ("q12", q12), ("q18", q18)];
    let (query, run) = peers::run::ordered(&queries);
    // Driven from its own worker, so that no commit waits for another thread to wake.
    Runtime::run(1, move |_| measure(&run, query)).unwrap().join().unwrap();
}
