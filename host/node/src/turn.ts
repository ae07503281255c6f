// A plugin takes one call at a time. So while it waits for an import, that import must not wait for
// the plugin, whether directly or through other plugins and agents.

import { AsyncLocalStorage } from "node:async_hooks";

import { RunyardError } from "./error.js";

/** One call of an import. */
interface Wait {
  turn: Turn;
  /** The plugins that each of its own pending calls needs. */
  needs: Set<readonly Turn[]>;
}

const current = new AsyncLocalStorage<Wait>();

/** What one plugin is waiting for. */
export class Turn {
  #wait?: Wait;

  constructor(readonly name: string) {}

  /** Does `work`, which calls these plugins, unless one of them is waiting for the caller. */
  static async needing<Result>(turns: Turn[], work: () => Promise<Result>): Promise<Result> {
    const wait = current.getStore();
    // What an import has left running, such as a timer, keeps nobody waiting.
    if (wait === undefined || wait.turn.#wait !== wait) return work();
    const stuck = turns.find((turn) => turn.#leadsTo(wait.turn));
    if (stuck) {
      const message = `${stuck.name} is waiting for this import, so the import cannot call it`;
      throw new RunyardError(message, "busy");
    }
    wait.needs.add(turns);
    try {
      return await work();
    } finally {
      wait.needs.delete(turns);
    }
  }

  /** Does `work`, for which the plugin waits until it is done or `signal` aborts. */
  async waitingFor<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const wait = (this.#wait = { turn: this, needs: new Set() });
    const end = () => {
      if (this.#wait === wait) this.#wait = undefined;
    };
    signal.addEventListener("abort", end);
    return current.run(wait, work).finally(end);
  }

  #leadsTo(other: Turn): boolean {
    const needed = [...(this.#wait?.needs ?? [])].flat();
    return this === other || needed.some((turn) => turn.#leadsTo(other));
  }
}
