//! A plugin whose imports the host must serve.

use acme::shop::prices;
use wasi::{config::store, logging::logging};

wit_bindgen::generate!({ generate_all });
export!(Shop);

struct Shop;

impl Guest for Shop {
    fn total(items: Vec<Item>) -> Result<u64, String> {
        items.iter().map(prices::get_price).sum()
    }

    fn receipt() -> (String, Vec<u8>) {
        (today(), prices::logo(&[0, 255]))
    }

    fn shop(owner: String) -> (u32, u32) {
        let (own, shared) = (Cart::new(&owner), Cart::shared());
        for cart in [&own, &own, &shared] {
            cart.put(&Item { name: "tea".into(), unit_count: 1 });
        }
        (own.size(), shared.size())
    }

    fn size_of(cart: &Cart) -> u32 {
        cart.size()
    }

    fn setting(key: String) -> Option<String> {
        store::get(&key).expect("settings are there")
    }

    fn settings() -> Vec<(String, String)> {
        store::get_all().expect("settings are there")
    }

    fn warn(message: String) {
        logging::log(logging::Level::Warn, "shop", &message);
    }
}
