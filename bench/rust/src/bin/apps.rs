//! The Rust side of `suites/apps.ts`.

use differential_dataflow::operators::CountTotal;
use differential_dataflow::{AsCollection, Data, ExchangeData};
use peers::queries::Rows;
use peers::tables::{Float, keys_of};
use peers::window::Time;
use peers::{Fingerprint, Run, Session, Table, draw, row, slide};
use std::hash::Hash;
use std::rc::Rc;
use timely::dataflow::Stream;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Operator;
use timely::dataflow::operators::rc::SharedStream;
use timely::worker::Worker;

type Shared<'scope, D> = Stream<'scope, Time, Rc<Vec<(D, Time, isize)>>>;

/// A filter that reads by reference. With `filter`, each query would get a copy of every row.
fn select<'scope, D: Data, R: Data>(
    rows: &Shared<'scope, D>,
    pick: impl Fn(&D) -> Option<R> + 'static,
) -> Rows<'scope, R> {
    let picked = rows.clone().unary(Pipeline, "Select", |_, _| {
        move |input, output| {
            input.for_each(|time, updates| {
                let kept = updates.iter().filter_map(|(row, at, n)| Some((pick(row)?, *at, *n)));
                output.session(&time).give_iterator(kept);
            })
        }
    });
    picked.as_collection()
}

row!(Task { id: u32, project: u32, status: u32 });

fn many_queries(run: &Run, worker: &mut Worker) {
    let task = |i| Task { id: i as u32, project: draw(0, i, 1000), status: draw(1, i, 4) };
    slide!(run, worker, tasks = Table::new(run.size, task) => |session| {
        let tasks = tasks.inner.shared();
        for id in 0..1000 {
            let own = select(&tasks, move |task| (task.project == id).then(|| 4 * id + task.status));
            session.watch(own.count_total());
        }
    });
}

row!(Row<K, E> { id: u32, key: K, value: u32, extras: E });

fn query<'scope, K: ExchangeData + Hash + Fingerprint, E: ExchangeData, const QUERY: u32>(
    session: &Session,
    [facts, groups]: &[Shared<'scope, Mixed>; 2],
    own: impl Fn(&Mixed) -> Option<&Row<K, E>> + Copy + 'static,
) {
    let keyed = |all| select(all, move |row| own(row).map(|row| (row.key.clone(), row.clone())));
    if QUERY == 0 {
        session.watch(select(facts, move |row| Some(own(row)?.key.clone())).count_total());
    } else if QUERY == 1 {
        let sums = select(facts, move |row| own(row).map(|row| (row.value, row.id % 10)))
            .explode(|(value, digit)| Some((value, (digit as isize, 1isize))))
            .count_total();
        session.watch(sums.map(|(value, (sum, _))| (value, sum)));
    } else if QUERY == 2 {
        let values = keyed(facts).join_map(keyed(groups), |_, _, group| group.value);
        session.watch(values.count_total());
    } else {
        let labels = keyed(facts).join_map(keyed(groups), |_, fact, group| {
            format!("{}/{}", fact.value % 10, group.value)
        });
        session.watch(labels.count_total());
    }
}

/// A field, or some fields, made from a number and an amount.
trait Field {
    fn of(n: u32, amount: u32) -> Self;
}

macro_rules! fields {
    (|$n:ident, $amount:ident| $($type:ty = $value:expr;)*) => {$(
        impl Field for $type {
            #[allow(unused_variables)]
            fn of($n: u32, $amount: u32) -> Self {
                $value
            }
        }
    )*};
}

type Two = (bool, String);

fields! { |n, amount|
    u32 = n;
    String = format!("k{n}");
    Float = (n as f64 + 0.5).into();
    () = ();
    bool = n % 2 > 0;
    Two = (Field::of(n, amount), format!("note {amount}"));
    (Two, bool) = (Field::of(n, amount), Field::of(n, amount));
    (Two, Two) = (Field::of(n, amount), Field::of(n, amount));
}

/// Each kind of row is a type of its own, as it would be in a Rust program.
macro_rules! kinds {
    ($($kind:literal $name:ident<$key:ty, $extras:ty>)*) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
        enum Mixed { $($name(Row<$key, $extras>)),* }

        fn mixed(kind: u32, id: usize, group: u32, value: u32) -> Mixed {
            let id = id as u32;
            match kind {
                $($kind => {
                    let (key, extras) = (Field::of(group, value), Field::of(id, value));
                    Mixed::$name(Row { id, key, value, extras })
                })*
                _ => unreachable!(),
            }
        }

        fn queries(session: &Session, tables: &[Shared<'_, Mixed>; 2]) {
            $(query::<$key, $extras, { $kind % 4 }>(session, tables, |row| match row {
                Mixed::$name(row) => Some(row),
                _ => None,
            });)*
        }
    };
}

kinds! {
    0 A<u32, ()>          1 B<String, bool>        2 C<Float, Two>
    3 D<u32, (Two, bool)> 4 E<String, (Two, Two)>  5 F<Float, ()>
    6 G<u32, bool>        7 H<String, Two>         8 I<Float, (Two, bool)>
    9 J<u32, (Two, Two)>  10 K<String, ()>         11 L<Float, bool>
}

fn mix(run: &Run, worker: &mut Worker) {
    let count = keys_of(run.size).div_ceil(12);
    let fact = move |i| mixed(draw(0, i, 12), i, draw(1, i, count), draw(2, i, 100));
    let group = |i| mixed(i as u32 % 12, i, i as u32 / 12, draw(3, i, 100));
    slide!(run, worker, facts = Table::new(run.size, fact), groups = Table::new(12 * count, group)
        => |session| queries(&session, &[facts, groups].map(|all| all.inner.shared())));
}

fn main() {
    peers::main(&[("many-queries", many_queries), ("mix", mix)]);
}
