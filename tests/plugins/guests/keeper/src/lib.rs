//! A plugin that owns a resource of the host from one call to the next.

use std::sync::Mutex;

wit_bindgen::generate!();
export!(Keeper);

struct Keeper;

impl Guest for Keeper {
    fn swap(note: Option<Note>) -> Option<Note> {
        static KEPT: Mutex<Option<Note>> = Mutex::new(None);
        std::mem::replace(&mut KEPT.lock().expect("there is one thread"), note)
    }

    fn crash() {
        panic!("on purpose");
    }
}
