import { Sandbox } from "runyard";

export const { VALUES, SHOP, RELAY, FOLDER, MODEL_URL } = process.env;

export async function open(context, options) {
  const box = await Sandbox.open(options);
  context.after(() => box.close());
  return box;
}

/** A promise, with the function that fulfils it as `open`. */
export function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}

export class Cart {
  static events = [];
  items = [];

  constructor(owner) {
    this.owner = owner;
  }

  static shared() {
    return new Cart("all");
  }

  put(item) {
    this.items.push(item);
    // The import has no result, so even what could not be sent is ignored.
    return () => {};
  }

  async size() {
    return this.items.length;
  }

  [Symbol.dispose]() {
    Cart.events.push(`dropped ${this.owner}`);
  }
}

/** The option that serves the shop's imports, with `changes` to its `prices`. */
export function imports(changes) {
  const prices = {
    cents: 150,
    async getPrice({ unitCount }) {
      return unitCount * this.cents;
    },
    logo: (seed) => seed.reverse(),
    Cart,
  };
  return { "acme:shop/prices": { ...prices, ...changes }, today: () => "Monday" };
}

export const TEA = { items: [{ name: "tea", unitCount: 2 }] };

/** Has an agent make these calls, and returns the result or the error of each. */
export async function relay(box, calls, options) {
  const task = JSON.stringify(calls.map(([method, params]) => ({ method, params })));
  const { ok } = await box.runAgent(RELAY, task, options);
  return JSON.parse(ok).map((answer) => answer.error ?? answer.result);
}

export function use(name, args = {}) {
  const text = typeof args === "string" ? args : JSON.stringify(args);
  return ["tools.call", { name, arguments: text }];
}
