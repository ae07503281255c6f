//! Describes [`Options`] as JSON, for `cargo xtask generate`.

use runyard_sandbox::Options;
use serde_json::json;

fn main() {
    println!("{}", json!({"fields": Options::FIELDS, "schema": schemars::schema_for!(Options)}));
}
