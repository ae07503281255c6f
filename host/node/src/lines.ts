// Passing on what a guest logs and prints.

import type { GuestOptions } from "./plugin-types.js";

export type Listeners = Pick<GuestOptions, "onLog" | "onPrint">;

/** The notifications to ask the server for, if any. */
export function topics({ onLog, onPrint }: Listeners): string[] | undefined {
  const wanted = [...(onLog ? ["log"] : []), ...(onPrint ? ["print"] : [])];
  return wanted.length > 0 ? wanted : undefined;
}

export function tell({ onLog, onPrint }: Listeners, method: string, text: string): void {
  if (method === "guest.log") onLog?.(text);
  if (method === "guest.print") onPrint?.(text);
}
