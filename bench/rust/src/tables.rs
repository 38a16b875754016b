//! The generated inputs of `suites/_tables.ts`.

use crate::{Table, draw};

pub type Pair = (u32, u32);

/// Declares a struct that a collection can hold.
#[macro_export]
macro_rules! row {
    ($name:ident $(<$($parameter:ident),*>)? { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name $(<$($parameter),*>)? { $(pub $field: $type),* }
    };
}

row!(Order { id: u32, customer: String, amount: u32, status: String });
// `f64` has no `Ord`. The bits of those that are not negative sort as the numbers do.
row!(Float { bits: u64 });

impl From<f64> for Float {
    fn from(value: f64) -> Self {
        Self { bits: value.to_bits() }
    }
}

pub fn keys_of(size: usize) -> usize {
    size.div_ceil(5)
}

pub fn edges(size: usize, nodes: usize) -> Table<Pair> {
    Table::new(size, move |i| (draw(0, i, nodes), draw(1, i, nodes)))
}

pub fn graph(size: usize) -> Table<Pair> {
    edges(size, keys_of(size))
}

pub fn order_pairs(size: usize) -> Table<Pair> {
    Table::new(size, move |i| (draw(0, i, keys_of(size)), i as u32))
}

pub fn order_rows(size: usize) -> Table<Order> {
    Table::new(size, move |i| Order {
        id: i as u32,
        customer: format!("customer-{}", draw(0, i, keys_of(size))),
        amount: 1 + draw(2, i, 100),
        status: ["open", "paid", "sent", "closed"][i % 4].to_owned(),
    })
}

pub fn customer_pairs(size: usize) -> Table<Pair> {
    Table::new(keys_of(size), |i| (i as u32, draw(1, i, 100)))
}
