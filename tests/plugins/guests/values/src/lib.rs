//! A plugin with every type of WIT, some state, and ways to fail.

use std::{
    cell::Cell,
    hint::black_box,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::{Duration, UNIX_EPOCH},
};

use exports::test::values::{about, counters};
use wit_bindgen::rt::WitMap;

wit_bindgen::generate!();
export!(Values);

static ALIVE: AtomicU32 = AtomicU32::new(0);

struct Values;

impl Guest for Values {
    fn count(text: String, min_length: Option<u32>) -> u32 {
        let is_long = |word: &&str| word.len() as u32 >= min_length.unwrap_or(0);
        text.split_whitespace().filter(is_long).count() as u32
    }

    fn echo(value: Everything) -> (Everything, String) {
        let shown = format!("{value:?}");
        (value, shown)
    }

    fn reverse(data: Vec<u8>) -> Vec<u8> {
        data.into_iter().rev().collect()
    }

    fn divide(a: i64, b: i64) -> Result<i64, Shape> {
        a.checked_div(b).ok_or(Shape::Blob(vec![0, 255]))
    }

    fn tally() -> u32 {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        CALLS.fetch_add(1, Relaxed) + 1
    }

    fn say(line: String) {
        println!("{line}");
    }

    fn crash() {
        panic!("on purpose");
    }

    fn spin() {
        loop {
            black_box(());
        }
    }

    fn sleep(milliseconds: u32) {
        std::thread::sleep(Duration::from_millis(milliseconds.into()));
    }

    fn allocate(mebibytes: u32) -> u32 {
        black_box(vec![1_u8; (mebibytes as usize) << 20]).len() as u32 >> 20
    }

    fn now() -> u64 {
        UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
    }
}

impl about::Guest for Values {
    fn version() -> String {
        "of about".into()
    }
}

struct Counter(Cell<u32>);
struct Token;

impl counters::Guest for Values {
    type Counter = Counter;
    type Token = Token;

    fn consume(counter: counters::Counter) -> u32 {
        counter.get::<Counter>().0.get()
    }

    fn merge(first: counters::Counter, second: counters::CounterBorrow) -> Vec<counters::Counter> {
        counters::GuestCounter::add(first.get::<Counter>(), second.get::<Counter>().0.get());
        vec![first]
    }

    fn alive() -> u32 {
        ALIVE.load(Relaxed)
    }

    fn version() -> String {
        "of counters".into()
    }
}

impl counters::GuestCounter for Counter {
    fn new(start: u32) -> Self {
        ALIVE.fetch_add(1, Relaxed);
        Self(start.into())
    }

    fn add(&self, amount: u32) -> u32 {
        self.0.update(|number| number + amount);
        self.0.get()
    }

    fn zero() -> counters::Counter {
        counters::Counter::new(Self::new(0))
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}

impl counters::GuestToken for Token {
    fn new() -> Self {
        Self
    }
}
