//! The rows of `suites/_tpch_rows.ts`, as structs that own no memory. Decimals are hundredths, and
//! a date is the number YYYYMMDD.

use crate::Table;

/// Text, padded with zeros.
pub struct Text<const N: usize>([u8; N]);

impl<const N: usize> Text<N> {
    pub fn is(&self, text: &str) -> bool {
        self.0.starts_with(text.as_bytes()) && self.0.get(text.len()).is_none_or(|next| *next == 0)
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap().trim_end_matches('\0')
    }
}

trait Field {
    fn parse(bytes: &[u8]) -> Self;
}

impl Field for u32 {
    fn parse(bytes: &[u8]) -> Self {
        let digits = bytes.iter().filter(|byte| byte.is_ascii_digit());
        digits.fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'))
    }
}

impl Field for isize {
    fn parse(bytes: &[u8]) -> Self {
        let sign = if bytes[0] == b'-' { -1 } else { 1 };
        sign * u32::parse(bytes) as isize * if bytes.contains(&b'.') { 1 } else { 100 }
    }
}

impl Field for u8 {
    fn parse(bytes: &[u8]) -> Self {
        bytes[0]
    }
}

impl<const N: usize> Field for Text<N> {
    fn parse(bytes: &[u8]) -> Self {
        let mut text = [0; N];
        text[..bytes.len()].copy_from_slice(bytes);
        Self(text)
    }
}

/// A row of a table with a primary key.
pub trait Row: 'static {
    const TABLE: &str;
    fn parse(line: &[u8]) -> Self;
    fn key(&self) -> (u32, u32);
}

macro_rules! tables {
    ($($name:ident $table:literal |$row:ident| $key:expr => { $($field:ident: $type:ty),* })*) => {$(
        #[allow(dead_code)] // A table keeps every column, whichever are read.
        pub struct $name { $(pub $field: $type),* }

        impl Row for $name {
            const TABLE: &str = $table;

            fn parse(line: &[u8]) -> Self {
                let mut fields = line.split(|byte| *byte == b'|');
                Self { $($field: Field::parse(fields.next().unwrap())),* }
            }

            fn key(&self) -> (u32, u32) {
                let $row = self;
                $key
            }
        }
    )*};
}

tables! {
    Region "region" |row| (row.id, 0) => { id: u32, name: Text<25>, comment: Text<152> }
    Nation "nation" |row| (row.id, 0) => { id: u32, name: Text<25>, region: u32, comment: Text<152> }
    Part "part" |row| (row.id, 0) => {
        id: u32, name: Text<55>, maker: Text<25>, brand: Text<10>, kind: Text<25>, size: u32,
        container: Text<10>, price: isize, comment: Text<23>
    }
    Supplier "supplier" |row| (row.id, 0) => {
        id: u32, name: Text<25>, address: Text<40>, nation: u32, phone: Text<15>, balance: isize,
        comment: Text<101>
    }
    Supply "partsupp" |row| (row.part, row.supplier) => {
        part: u32, supplier: u32, available: u32, cost: isize, comment: Text<199>
    }
    Customer "customer" |row| (row.id, 0) => {
        id: u32, name: Text<25>, address: Text<40>, nation: u32, phone: Text<15>, balance: isize,
        segment: Text<10>, comment: Text<117>
    }
    Order "orders" |row| (row.id, 0) => {
        id: u32, customer: u32, status: u8, total: isize, date: u32, priority: Text<15>,
        clerk: Text<15>, ship_priority: u32, comment: Text<79>
    }
    Item "lineitem" |row| (row.order, row.line) => {
        order: u32, part: u32, supplier: u32, line: u32, quantity: isize, price: isize,
        discount: isize, tax: isize, flag: u8, status: u8, shipped: u32, committed: u32,
        received: u32, instruction: Text<25>, mode: Text<10>, comment: Text<44>
    }
}

impl Item {
    /// In ten-thousandths.
    pub fn volume(&self) -> isize {
        self.price * (100 - self.discount)
    }
}

pub enum Sale {
    Order(Order),
    Item(Item),
}

struct Lines {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Lines {
    fn read(folder: &str, table: &str) -> Self {
        let bytes = std::fs::read(format!("{folder}/{table}.tbl")).unwrap();
        let ends = bytes.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
        let starts = [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect();
        Self { bytes, starts }
    }

    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    fn line(&self, index: usize) -> &[u8] {
        &self.bytes[self.starts[index]..self.starts[index + 1]]
    }

    fn first_field(&self, index: usize) -> u32 {
        u32::parse(self.line(index).split(|byte| *byte == b'|').next().unwrap())
    }
}

pub fn table<R: Row>(folder: &str) -> Table<R> {
    let lines = Lines::read(folder, R::TABLE);
    Table::new(lines.len(), move |i| R::parse(lines.line(i)))
}

/// Each order and then its line items, lap after lap.
pub fn sales(folder: &str) -> Table<Sale> {
    let (orders, items) = (Lines::read(folder, Order::TABLE), Lines::read(folder, Item::TABLE));
    let (mut turns, mut item) = (Vec::new(), 0);
    for order in 0..orders.len() {
        turns.push(!(order as i32));
        while item < items.len() && items.first_field(item) == orders.first_field(order) {
            turns.push(item as i32);
            item += 1;
        }
    }
    let (rows, last_key) = (turns.len(), orders.first_field(orders.len() - 1));
    Table::new(rows, move |i| {
        let lap = i / rows;
        let (turn, shift) = (turns[(i + lap * (rows * 3 / 8)) % rows], lap as u32 * last_key);
        if turn < 0 {
            let row = Order::parse(orders.line(!turn as usize));
            Sale::Order(Order { id: row.id + shift, ..row })
        } else {
            let row = Item::parse(items.line(turn as usize));
            Sale::Item(Item { order: row.order + shift, ..row })
        }
    })
}
