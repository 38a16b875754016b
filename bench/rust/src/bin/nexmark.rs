//! The Rust side of `suites/nexmark.ts`, with the rows of `suites/_auctions.ts`.

use differential_dataflow::ExchangeData;
use differential_dataflow::operators::CountTotal;
use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::trace::implementations::ValSpine;
use peers::queries::{Rows, distinct};
use peers::window::Time;
use peers::{Run, Table, draw, row, slide};
use std::hash::Hash;
use timely::worker::Worker;

const WINDOW: u32 = 1000;

row!(Person { id: u32, name: String, state: String, time: u32 });
row!(Auction { id: u32, seller: u32, category: u32, time: u32, expires: u32 });
row!(Bid { auction: u32, bidder: u32, price: u32, time: u32 });

fn recent(stream: u32, i: usize, latest: usize) -> u32 {
    let latest = latest as u32;
    if draw(stream, i, 2) == 0 {
        latest - latest % 100
    } else {
        latest.saturating_sub(draw(stream + 1, i, 100))
    }
}

fn people(span: usize) -> Table<Person> {
    Table::new(span.div_ceil(3), |i| Person {
        id: i as u32,
        name: format!("Person {i}"),
        state: ["OR", "ID", "CA", "WA", "AZ", "WY"][draw(0, i, 6) as usize].to_owned(),
        time: 3 * i as u32,
    })
}

fn auctions(span: usize, gap: usize) -> Table<Auction> {
    let rows = span.div_ceil(gap);
    Table::new(rows, move |i| {
        let time = (i % rows * gap) as u32;
        let (seller, expires) = (recent(1, i, i % rows / 3), time + draw(4, i, 3000));
        Auction { id: i as u32, seller, category: 10 + draw(3, i, 5), time, expires }
    })
}

fn bids(span: usize) -> Table<Bid> {
    Table::new(span, move |i| Bid {
        auction: recent(5, i, i % span / 15),
        bidder: recent(7, i, i % span / 46),
        price: 100 + draw(9, i, 1_000_000),
        time: (i % span) as u32,
    })
}

fn flat<K: ExchangeData + Hash>(rows: Rows<'_, (K, u32)>) -> Rows<'_, (K, u32)> {
    rows.reduce(|_, values, most| most.push((*values[values.len() - 1].0, 1)))
}

/// The largest groups hold about 1,000 prices, so with 32 buckets a change reads about 64 of them.
fn hierarchical(rows: Rows<'_, (u32, u32)>) -> Rows<'_, (u32, u32)> {
    let buckets = flat(rows.map(|(key, price)| ((key, price % 32), price)));
    flat(buckets.map(|((key, _), price)| (key, price)))
}

/// A flat reduce is the quicker to load, and a hierarchical one to change, so both are timed.
fn greatest<const FLAT: bool>(rows: Rows<'_, (u32, u32)>) -> Rows<'_, (u32, u32)> {
    if FLAT { flat(rows) } else { hierarchical(rows) }
}

/// The highest bid that came in time for each auction, under the auction's `key`.
fn winning<'scope, const FLAT: bool>(
    bids: Rows<'scope, Bid>,
    auctions: Arranged<'scope, TraceAgent<ValSpine<u32, Auction, Time, isize>>>,
    key: impl Fn(&Auction) -> u32 + 'static,
) -> Rows<'scope, (u32, u32)> {
    let bids = bids.map(|bid| (bid.auction, (bid.time, bid.price)));
    greatest::<FLAT>(bids.join_core(auctions, move |_, &(time, price), auction| {
        (time <= auction.expires).then_some((key(auction), price))
    }))
}

fn q1(run: &Run, worker: &mut Worker) {
    slide!(run, worker, bids = bids(run.size) => {
        bids.map(|bid| (bid.auction, bid.bidder, bid.price * 908 / 1000))
    });
}

fn q2(run: &Run, worker: &mut Worker) {
    slide!(run, worker, bids = bids(run.size) => {
        bids.filter(|bid| bid.auction % 123 == 0).map(|bid| (bid.auction, bid.price))
    });
}

fn q3(run: &Run, worker: &mut Worker) {
    slide!(run, worker, auctions = auctions(run.size, 1), people = people(run.size) => {
        let local = people.filter(|person| ["OR", "ID", "CA"].contains(&&*person.state));
        auctions.filter(|auction| auction.category == 10).map(|auction| (auction.seller, auction.id))
            .join_map(local.map(|person| (person.id, person)), |_, id, person| {
                (person.name.clone(), person.state.clone(), *id)
            })
    });
}

fn q4<const FLAT: bool>(run: &Run, worker: &mut Worker) {
    slide!(run, worker, bids = bids(run.size), auctions = auctions(run.size, 15) => {
        let auctions = auctions.map(|auction| (auction.id, auction)).arrange_by_key();
        winning::<FLAT>(bids, auctions, |auction| auction.id * 16 + auction.category)
            .explode(|(key, price)| Some((key % 16, (price as isize, 1isize))))
            .count_total()
            .map(|(category, (sum, count))| (category, sum / count))
    });
}

fn q5(run: &Run, worker: &mut Worker) {
    slide!(run, worker, bids = bids(run.size) => {
        bids.flat_map(|bid| [0, 1].map(|later| (bid.time / WINDOW + later, bid.auction)))
            .count_total()
            .map(|((window, auction), count)| (window, (count, auction)))
            .reduce(|_, counts, hottest| hottest.push((*counts[counts.len() - 1].0, 1)))
    });
}

fn q6<const FLAT: bool>(run: &Run, worker: &mut Worker) {
    slide!(run, worker, bids = bids(run.size), auctions = auctions(run.size, 15) => {
        let auctions = auctions.map(|auction| (auction.id, auction)).arrange_by_key();
        winning::<FLAT>(bids, auctions.clone(), |auction| auction.id)
            .join_core(auctions, |id, price, auction| {
                Some((auction.seller, (auction.expires, *id, *price)))
            })
            .reduce(|_, sales, average| {
                let last = &sales[sales.len().saturating_sub(10)..];
                average.push((last.iter().map(|sale| sale.0.2).sum::<u32>() / last.len() as u32, 1))
            })
    });
}

fn q7<const FLAT: bool>(run: &Run, worker: &mut Worker) {
    slide!(run, worker, bids = bids(run.size) => {
        greatest::<FLAT>(bids.map(|bid| (bid.time / WINDOW, bid.price)))
    });
}

fn q8(run: &Run, worker: &mut Worker) {
    slide!(run, worker, auctions = auctions(run.size, 1), people = people(run.size) => {
        let sellers = auctions.map(|auction| (auction.seller, auction.time / WINDOW));
        people.map(|person| ((person.id, person.time / WINDOW), person.name))
            .semijoin(distinct(sellers))
    });
}

fn main() {
    peers::main(&[
        ("q1", q1),
        ("q2", q2),
        ("q3", q3),
        ("q4", q4::<false>),
        ("q4-flat", q4::<true>),
        ("q5", q5),
        ("q6", q6::<false>),
        ("q6-flat", q6::<true>),
        ("q7", q7::<false>),
        ("q7-flat", q7::<true>),
        ("q8", q8),
    ]);
}
