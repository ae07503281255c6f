// Compiled, and never run: the packed types accept what is right and refuse what is not.

import { type Outcome, Sandbox } from "runyard";

const box = await Sandbox.open({ network: "none" });
const outcome: Outcome = await box.process.run({ shell: "ls" }, { timeoutMs: 5 });
const images: Uint8Array[] = (await box.interpreter.run(outcome.stdout)).images;
await box.files.writeBytes("a.png", images[0]);
await box.files.delete("a.png");

// @ts-expect-error: no such kind of program
await box.process.run({ perl: "1" });
// @ts-expect-error: no such option
await box.files.grep("x", { colour: true });
// @ts-expect-error: a cell may have no value
(await box.interpreter.run("1")).value.length;
