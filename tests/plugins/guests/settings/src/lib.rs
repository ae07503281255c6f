//! An agent that reads `wasi:config`.

wit_bindgen::generate!({ generate_all });

struct Settings;

impl Guest for Settings {
    fn run(task: String) -> Result<String, String> {
        let value = wasi::config::store::get(&task).map_err(|error| error.to_string())?;
        value.ok_or(format!("{task} is not set"))
    }
}

export!(Settings);
