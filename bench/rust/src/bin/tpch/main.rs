//! The Rust side of `suites/tpch.ts`: eight queries, planned by hand. Filters come first, sums ride
//! in the weights, and text is joined on last.

mod store;

use differential_dataflow::ExchangeData;
use differential_dataflow::operators::CountTotal;
use peers::line;
use peers::queries::Rows;
use peers::tpch::lines::{Line, decimal, pricing, whole};
use peers::tpch::rows::{Customer, Nation, Part, Region, Supplier, Supply};
use store::{Store, measure};

/// The first `limit` rows, by a hierarchy of reductions that each read about 16 times that many.
fn first<O: ExchangeData>(rows: Rows<'_, (O, u32)>, limit: usize) -> Rows<'_, (O, u32)> {
    [256, 16, 1].into_iter().fold(rows, |rows, buckets| {
        rows.map(move |row| (peers::digest::mix(row.1) % buckets, row))
            .reduce(move |_, rows, kept| {
                kept.extend(rows.iter().take(limit).map(|(row, _)| ((*row).clone(), 1)))
            })
            .map(|(_, row)| row)
    })
}

fn q1<'scope>(store: &mut Store<'scope>) -> Rows<'scope, Line> {
    store
        .items(|l| {
            let figures = (l.quantity, l.price, l.discount, l.tax);
            (l.shipped <= 1998_09_02).then_some(((l.flag, l.status), figures))
        })
        .explode(|(key, (quantity, price, discount, tax))| {
            let volume = price * (100 - discount);
            Some((key, ((quantity, price, volume), (volume * (100 + tax), discount, 1isize))))
        })
        .count_total()
        .map(|((flag, status), ((quantity, price, volume), (charge, discount, count)))| {
            pricing([flag, status], [quantity, price, volume, charge, discount, count])
        })
}

fn q3<'scope>(store: &mut Store<'scope>) -> Rows<'scope, Line> {
    let building = store.fixed(|c: &Customer| c.segment.is("BUILDING").then_some(c.id));
    let orders = store
        .orders(|o| (o.date < 1995_03_15).then_some((o.customer, (o.id, o.date, o.ship_priority))))
        .join_core(building.arrange_by_self(), |_, &(id, date, rank), _| Some((id, (date, rank))));
    let volumes = store.items(|l| (l.shipped > 1995_03_15).then(|| (l.order, l.volume())));
    let revenues = orders
        .join_core(volumes.explode(Some).arrange_by_self(), |id, order, _| Some((*id, *order)))
        .count_total()
        .map(|((id, (date, rank)), revenue)| ((-revenue, date, id, rank), id));
    first(revenues, 10).map(|((revenue, date, id, rank), _)| {
        line!(whole(id), decimal(-revenue, 4), whole(date), whole(rank))
    })
}

fn q5<'scope>(store: &mut Store<'scope>) -> Rows<'scope, Line> {
    let asia = store.fixed(|r: &Region| r.name.is("ASIA").then_some(r.id));
    let nations = store
        .fixed(|n: &Nation| Some((n.region, (n.id, n.name.text().to_owned()))))
        .join_core(asia.arrange_by_self(), |_, nation, _| Some(nation.clone()))
        .arrange_by_key();
    let customers = store
        .fixed(|c: &Customer| Some((c.nation, c.id)))
        .join_core(nations.clone(), |nation, id, _| Some((*id, *nation)));
    let orders = store
        .orders(|o| (o.date / 10000 == 1994).then_some((o.customer, o.id)))
        .join_map(customers, |_, id, nation| (*id, *nation));
    let suppliers = store.fixed(|s: &Supplier| Some((s.id, s.nation)));
    store
        .items(|l| Some(((l.order, l.supplier), l.volume())))
        .explode(Some)
        .join_map(orders, |_, supplier, nation| (*supplier, *nation))
        .arrange_by_self()
        .join_core(suppliers.arrange_by_self(), |(_, nation), _, _| Some(*nation))
        .count_total()
        .join_core(nations, |_, revenue, name| Some(line!(name, decimal(*revenue, 4))))
}

fn q6<'scope>(store: &mut Store<'scope>) -> Rows<'scope, Line> {
    store
        .items(|l| {
            (l.shipped / 10000 == 1994 && (5..=7).contains(&l.discount) && l.quantity < 2400)
                .then_some(((), l.price * l.discount))
        })
        .explode(Some)
        .count_total()
        .map(|(_, revenue)| line!(decimal(revenue, 4)))
}

fn q9<'scope>(store: &mut Store<'scope>) -> Rows<'scope, Line> {
    let green = store.fixed(|p: &Part| p.name.text().contains("green").then_some(p.id));
    let suppliers = store.fixed(|s: &Supplier| Some((s.id, s.nation)));
    let supplies = store
        .fixed(|s: &Supply| Some((s.part, (s.supplier, s.cost))))
        .join_core(green.arrange_by_self(), |part, &(by, cost), _| Some((by, (*part, cost))))
        .join_map(suppliers, |by, &(part, cost), nation| ((part, *by), (cost, *nation)));
    let years = store.orders(|o| Some((o.id, o.date / 10000)));
    let nations = store.fixed(|n: &Nation| Some((n.id, n.name.text().to_owned())));
    store
        .items(|l| Some(((l.part, l.supplier), (l.order, l.quantity as u32, l.volume()))))
        .join_map(supplies, |_, &(order, quantity, volume), &(cost, nation)| {
            ((order, nation), volume - cost * quantity as isize)
        })
        .explode(Some)
        .join_map(years, |_, nation, year| (*nation, *year))
        .count_total()
        .map(|((nation, year), profit)| (nation, (year, profit)))
        .join_map(nations, |_, &(year, profit), name| line!(name, whole(year), decimal(profit, 4)))
}

fn q10<'scope>(store: &mut Store<'scope>) -> Rows<'scope, Line> {
    let returned = store.items(|l| (l.flag == b'R').then(|| (l.order, l.volume())));
    let revenues = store
        .orders(|o| (1993_10_01..1994_01_01).contains(&o.date).then_some((o.id, o.customer)))
        .join_core(returned.explode(Some).arrange_by_self(), |_, customer, _| Some(*customer))
        .count_total()
        .map(|(customer, revenue)| (-revenue, customer));
    let customers = store.fixed(|c: &Customer| {
        let texts = [c.name.text(), c.address.text(), c.phone.text(), c.comment.text()];
        Some((c.id, (c.nation, c.balance, texts.map(str::to_owned))))
    });
    let nations = store.fixed(|n: &Nation| Some((n.id, n.name.text().to_owned())));
    // Every order has its customer, so the limit can come before the joins.
    first(revenues, 20)
        .map(|(revenue, customer)| (customer, -revenue))
        .join_map(customers, |id, revenue, (nation, balance, texts)| {
            (*nation, (*id, *revenue, *balance, texts.clone()))
        })
        .join_map(nations, |_, (id, revenue, balance, [name, address, phone, comment]), nation| {
            let (revenue, balance) = (decimal(*revenue, 4), decimal(*balance, 2));
            line!(whole(*id), name, revenue, balance, nation, address, phone, comment)
        })
}

fn q12<'scope>(store: &mut Store<'scope>) -> Rows<'scope, Line> {
    const MODES: [&str; 2] = ["MAIL", "SHIP"];
    let urgent =
        store.orders(|o| Some((o.id, o.priority.is("1-URGENT") || o.priority.is("2-HIGH"))));
    store
        .items(|l| {
            let late = l.shipped < l.committed && l.committed < l.received;
            (late && l.received / 10000 == 1994).then_some(())?;
            Some((l.order, MODES.iter().position(|mode| l.mode.is(mode))?))
        })
        .join_map(urgent, |_, mode, high| (*mode, (isize::from(*high), isize::from(!high))))
        .explode(Some)
        .count_total()
        .map(|(mode, (high, low))| line!(MODES[mode], decimal(high, 0), decimal(low, 0)))
}

fn q18<'scope>(store: &mut Store<'scope>) -> Rows<'scope, Line> {
    let orders = store.orders(|o| Some((o.id, (o.customer, o.date, o.total))));
    let large = store
        .items(|l| Some((l.order, l.quantity)))
        .explode(Some)
        .count_total()
        .filter(|(_, quantity)| *quantity > 250_00)
        .join_map(orders, |id, quantity, &(customer, date, total)| {
            ((-total, date, *id, customer, *quantity), *id)
        });
    let names = store.fixed(|c: &Customer| Some((c.id, c.name.text().to_owned())));
    first(large, 100)
        .map(|((total, date, id, customer, quantity), _)| (customer, (id, date, -total, quantity)))
        .join_map(names, |customer, &(id, date, total, quantity), name| {
            let (total, quantity) = (decimal(total, 2), decimal(quantity, 2));
            line!(name, whole(*customer), whole(id), whole(date), total, quantity)
        })
}

fn main() {
    macro_rules! queries {
        ($($query:ident)*) => {
            [$((stringify!($query), |run, worker| measure(run, worker, $query))),*]
        };
    }
    peers::main(&queries!(q1 q3 q5 q6 q9 q10 q12 q18));
}
