//! The queries that several suites share.

use crate::tables::Pair;
use crate::window::Time;
use differential_dataflow::operators::{CountTotal, Iterate, ThresholdTotal};
use differential_dataflow::{ExchangeData, VecCollection};
use differential_dogs3::altneu::AltNeu;
use differential_dogs3::operators::{propose, validate};
use std::hash::Hash;

pub type Rows<'scope, D> = VecCollection<'scope, Time, D>;

/// Not `distinct_total`, which in 0.25.1 never retracts a record.
pub fn distinct<D: ExchangeData + Hash>(rows: Rows<'_, D>) -> Rows<'_, D> {
    rows.threshold_total(|_, count| isize::from(*count > 0))
}

/// How many sources have each degree.
pub fn degrees(edges: Rows<'_, Pair>) -> Rows<'_, (isize, isize)> {
    edges.map(|(source, _)| source).count_total().map(|(_, degree)| degree).count_total()
}

/// How many orders each region has.
pub fn by_region<'scope, K: ExchangeData + Hash, V: ExchangeData>(
    orders: Rows<'scope, (K, V)>,
    customers: Rows<'scope, (K, u32)>,
) -> Rows<'scope, (u32, isize)> {
    orders.join_map(customers, |_, _, region| *region).count_total()
}

/// Each node that a root reaches, with its least number of hops.
pub fn hops<'scope, N: ExchangeData + Hash>(
    edges: Rows<'scope, (N, N)>,
    roots: Rows<'scope, N>,
) -> Rows<'scope, (N, u32)> {
    let start = roots.map(|node| (node, 0));
    start.clone().iterate(|scope, found| {
        found
            .join_map(edges.enter(scope), |_, hops, to| (to.clone(), hops + 1))
            .concat(start.enter(scope))
            .reduce(|_, values, least| least.push((*values[0].0, 1)))
    })
}

/// For each `a`, how many `b` and `c` have the edges `a b`, `b c` and `a c`, by delta query.
pub fn triangles<N>(edges: Rows<'_, (N, N)>) -> Rows<'_, (N, isize)>
where
    N: ExchangeData + Hash + Default,
{
    let edges = distinct(edges);
    let outer = edges.scope();
    let flipped = edges.clone().map(|(from, to)| (to, from));
    let (targets, pairs) = (edges.clone().arrange_by_key(), edges.clone().arrange_by_self());
    let (sources, flipped) = (flipped.clone().arrange_by_key(), flipped.arrange_by_self());
    let corners = outer.scoped::<AltNeu<Time>, _, _>("Triangles", |scope| {
        // A change sees its own time in an arrangement entered at `alt`, but not at `neu`.
        macro_rules! at {
            ($moment:ident, $arranged:expr) => {
                $arranged.clone().enter_at(
                    scope,
                    |_, _, time| AltNeu::$moment(*time),
                    |time| time.time.saturating_sub(1),
                )
            };
        }
        let (from, to) = (|edge: &(N, N)| edge.0.clone(), |edge: &(N, N)| edge.1.clone());
        let changes = edges.enter(scope);
        let ab = validate(propose(changes.clone(), at!(neu, targets), to), at!(neu, pairs), from);
        let bc = validate(propose(changes.clone(), at!(alt, sources), from), at!(neu, flipped), to);
        let ac = validate(propose(changes, at!(alt, targets), from), at!(alt, flipped), to);
        ab.concat(ac).map(|((a, _), _)| a).concat(bc.map(|(_, a)| a)).leave(outer)
    });
    corners.count_total()
}
