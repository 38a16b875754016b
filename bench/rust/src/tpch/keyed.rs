//! Tables by primary key. A query picks what it needs from each row before the engine sees it, so
//! no whole row is ever copied into one.

use super::rows::{Item, Order, Row, Sale};
use crate::window::{Sink, Time};
use rustc_hash::FxHashMap;

/// Hears each row that comes or goes, and then the end of the time.
pub trait Reader<R> {
    fn update(&mut self, row: &R, weight: isize);
    fn tick(&mut self);
}

/// The rows lie in a vector, so that growing the map moves only keys.
pub struct Keyed<R> {
    slots: FxHashMap<(u32, u32), u32>,
    rows: Vec<R>,
    free: Vec<u32>,
    readers: Vec<Box<dyn Reader<R>>>,
    time: Time,
}

impl<R: Row> Keyed<R> {
    pub fn new() -> Self {
        Self { slots: FxHashMap::default(), rows: vec![], free: vec![], readers: vec![], time: 0 }
    }

    pub fn add_reader(&mut self, reader: impl Reader<R> + 'static) {
        self.readers.push(Box::new(reader));
    }

    /// A removal reads only the key of `row`.
    fn write(&mut self, row: R, weight: isize) {
        let slot = if weight < 0 {
            let slot = self.slots.remove(&row.key()).expect("no such key");
            self.free.push(slot);
            slot
        } else {
            let slot = self.free.pop().unwrap_or(self.rows.len() as u32);
            assert!(self.slots.insert(row.key(), slot).is_none(), "duplicate key");
            match self.rows.get_mut(slot as usize) {
                Some(vacant) => *vacant = row,
                None => self.rows.push(row),
            }
            slot
        };
        self.readers.iter_mut().for_each(|reader| reader.update(&self.rows[slot as usize], weight));
    }
}

impl<R: Row> Sink<R> for Keyed<R> {
    fn send(&mut self, rows: Vec<R>, weight: isize) {
        rows.into_iter().for_each(|row| self.write(row, weight));
    }

    fn tick(&mut self) -> Time {
        self.readers.iter_mut().for_each(|reader| reader.tick());
        self.time += 1;
        self.time
    }
}

pub struct Sales(pub Keyed<Order>, pub Keyed<Item>);

impl Sink<Sale> for Sales {
    fn send(&mut self, rows: Vec<Sale>, weight: isize) {
        for row in rows {
            match row {
                Sale::Order(order) => self.0.write(order, weight),
                Sale::Item(item) => self.1.write(item, weight),
            }
        }
    }

    fn tick(&mut self) -> Time {
        self.0.tick();
        self.1.tick()
    }
}
