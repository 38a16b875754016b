//! The Rust side of `bench/harness`. Each file in `src/bin` holds one suite's contenders.

pub mod digest;
pub mod queries;
pub mod run;
pub mod tables;
pub mod tpch;
pub mod window;

pub use digest::{Fingerprint, draw};
pub use run::{Run, main};
pub use window::{Session, Table};
