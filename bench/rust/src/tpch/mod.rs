//! What Differential and DBSP share in TPC-H: the rows, the tables by key and the form of a result.

pub mod keyed;
pub mod lines;
pub mod rows;
