import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { VALUES, open } from "./support.js";

const CHARACTERS = [...'aZ \0\n\r"\\$é\u2028表😀\ud7ff\u{10ffff}'];

/** A value of the record that has every type of WIT. */
function everything(seed) {
  let draws = 0;
  const bytes = (outputLength) => {
    return createHash("shake128", { outputLength }).update(`${seed} ${draws++}`).digest();
  };
  const pick = (...items) => items[bytes(2).readUInt16LE() % items.length];
  const some = (make) => Array.from({ length: pick(0, 1, 5) }, make);
  const integer = (bits, isSigned) => {
    const half = 1n << BigInt(bits - 1);
    const wide = pick(0n, -1n, half, half - 1n, 2n ** 53n + 1n, bytes(8).readBigUInt64LE());
    const number = isSigned ? BigInt.asIntN(bits, wide) : BigInt.asUintN(bits, wide);
    return bits === 64 ? number : Number(number);
  };
  const real = (any) => pick(any, any, any, any, 0, -0, 1, 2 ** 60, Infinity, -Infinity, NaN);
  const text = () => some(() => pick(...CHARACTERS)).join("");
  const data = () => new Uint8Array(bytes(300)).slice(0, pick(0, 1, 2, 300));
  const point = () => ({ xAxis: integer(32, true), label: pick(undefined, text()) });
  const colour = () => pick("red", "dark-green");
  const shape = () =>
    pick({ empty: undefined }, { dot: point() }, { polyLine: some(point) }, { blob: data() });
  const integers = [8, 16, 32, 64].flatMap((bits) => [
    [`aU${bits}`, integer(bits, false)],
    [`aS${bits}`, integer(bits, true)],
  ]);
  return {
    flag: pick(true, false),
    ...Object.fromEntries(integers),
    aF32: real(bytes(4).readFloatLE()),
    aF64: real(bytes(8).readDoubleLE()),
    letter: pick(...CHARACTERS),
    text: text(),
    bytes: data(),
    grid: some(() => some(() => integer(64, true))),
    triple: [integer(16), integer(16), integer(16)],
    table: [...new Set(some(text))].map((key) => [key, integer(64)]),
    pair: [text(), data()],
    maybe: pick(undefined, integer(64)),
    maybeMaybe: pick(undefined, { some: undefined }, { some: text() }),
    outcome: pick({ ok: point() }, { err: colour() }),
    bareOutcome: pick({ ok: undefined }, { err: undefined }),
    colour: colour(),
    rights: ["read", "write-back", "run"].filter(() => pick(true, false)),
    shapes: some(shape),
  };
}

test("random values of every type come back as they went", async (context) => {
  const values = await (await open(context)).plugin(VALUES);
  for (let seed = 0; seed < 200; seed++) {
    const value = everything(seed);
    const [echoed, shown] = await values.call("echo", { value });
    const unordered = (it) => ({ ...it, table: new Map(it.table) });
    assert.deepEqual(unordered(echoed), unordered(value), `seed ${seed}: ${shown}`);
    // The guest saw the value itself, so the two ways do not just share a mistake.
    for (const part of [`a-u64: ${value.aU64},`, `a-s64: ${value.aS64},`]) {
      assert.ok(shown.includes(part), `seed ${seed}: ${shown}`);
    }
  }
});

test("JavaScript's other forms of a value are taken", async (context) => {
  const values = await (await open(context)).plugin(VALUES);
  const given = {
    aU8: -0,
    aU32: 7n,
    aS64: -Number.MAX_SAFE_INTEGER,
    bytes: Buffer.from("abc").subarray(1),
    pair: ["", Uint8Array.of(1).buffer],
    triple: Uint16Array.of(1, 2, 3),
    table: new Map([["__proto__", 1]]),
    maybe: null,
    rights: new Set(["writeBack"]),
    shapes: ["empty"],
  };
  const [echoed] = await values.call("echo", { value: { ...everything(0), ...given } });
  assert.deepEqual(Object.fromEntries(Object.keys(given).map((key) => [key, echoed[key]])), {
    aU8: 0,
    aU32: 7,
    aS64: -(2n ** 53n - 1n),
    bytes: Uint8Array.of(98, 99),
    pair: ["", Uint8Array.of(1)],
    triple: [1, 2, 3],
    table: [["__proto__", 1n]],
    maybe: undefined,
    rights: ["write-back"],
    shapes: [{ empty: undefined }],
  });
});

test("a wrong argument is refused by its name", async (context) => {
  const values = await (await open(context)).plugin(VALUES);
  await values.call("counter", { start: 1 });
  const circle = [];
  circle.push(circle);
  for (const [name, args, message] of [
    ["count", { text: 1 }, /`text` must be string, not 1/],
    ["count", {}, /`text` is missing/],
    ["count", { text: "", minLength: 1.5 }, /must be u32, not 1.5/],
    ["count", { text: () => {} }, /`text` is a function/],
    ["count", { text: circle }, /contains itself/],
    ["count", "a b", /as an object/],
    ["count", JSON.parse('{"text": "", "__proto__": {"minLength": 1}}'), /`__proto__` is unknown/],
    ["divide", { a: 2 ** 53, b: 1 }, /`a` must be s64/],
    ["divide", { a: 2n ** 63n, b: 1 }, /`a` must be s64/],
    ["divide", { a: "1", b: 1 }, /`a` must be s64/],
    ["reverse", { data: "AA==" }, /`data` must be list<u8>/],
    ["consume", { counter: { $handle: 1 } }, /`counter.\$handle` is unknown/],
    ["consume", { counter: 1 }, /`counter` must be counter/],
  ]) {
    await assert.rejects(values.call(name, args), { code: "invalid-argument", message });
  }
  await assert.rejects(values.call("count", { "\ud800": "" }), { code: "invalid-input" });
  await assert.rejects(values.call("absent"), { code: "not-found", message: /It has: count/ });
  assert.equal(await values.call("alive"), 1);
});

test("the err side is an error with its value, also in plain JSON", async (context) => {
  const values = await (await open(context)).plugin(VALUES);
  const failed = (blob) => ({ name: "RunyardError", code: "plugin-failed", value: { blob } });
  await assert.rejects(values.call("divide", { a: 1, b: 0 }), failed(Uint8Array.of(0, 255)));
  await assert.rejects(values.callJson("divide", { a: 1, b: 0 }), failed("AP8="));
  assert.equal(await values.callJson("divide", { a: 2n ** 60n, b: "1" }), String(2n ** 60n));
  assert.equal(await values.callJson("reverse", { data: Buffer.of(0, 255) }), "/wA=");
});
