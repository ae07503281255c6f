//! A plugin that any host can call with its defaults, which the benchmark needs.
#![expect(clippy::too_many_arguments, reason = "the bindings pass each string as two")]

wit_bindgen::generate!();
export!(Small);

struct Small;

impl Guest for Small {
    fn count(text: String) -> u32 {
        text.split_whitespace().count() as u32
    }

    fn join(from: String, function: String, own: String, config: String) -> String {
        [from, function, own, config].concat()
    }
}
