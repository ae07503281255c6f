//! Implements the world in `wit/words.wit`.

wit_bindgen::generate!("words");
export!(Words);

struct Words;

impl Guest for Words {
    fn count(text: String) -> u32 {
        text.split_whitespace().count() as u32
    }

    fn summarise(document: Vec<u8>) -> Result<Summary, String> {
        let text = str::from_utf8(&document).map_err(|_| "the document is not UTF-8")?;
        let longest = text.split_whitespace().rev().max_by_key(|word| word.chars().count());
        Ok(Summary {
            words: Self::count(text.into()),
            longest: longest.map(String::from),
            checksum: checksum(&document),
        })
    }
}

fn checksum(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100000001b3);
    bytes.iter().fold(0xcbf29ce484222325, mix)
}
