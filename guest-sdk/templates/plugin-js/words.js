// Implements the world in `wit/words.wit`.

/** @param {string} text */
export function count(text) {
  return split(text).length;
}

/** @param {Uint8Array} document */
export function summarise(document) {
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(document);
  } catch {
    // A thrown string is the `err` result, whereas a thrown Error is a crash.
    throw "the document is not UTF-8";
  }
  const [longest] = split(text).sort((a, b) => [...b].length - [...a].length);
  return { words: count(text), longest, checksum: checksum(document) };
}

/** @param {string} text */
function split(text) {
  return text.match(/\S+/g) ?? [];
}

/** @param {Uint8Array} bytes */
function checksum(bytes) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of bytes) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash;
}
