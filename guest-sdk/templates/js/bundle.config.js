import { SourceMap } from "node:module";
import { posix } from "node:path";

/** Appends where each line of the bundle came from, so that `agent` can name your own lines. */
const origins = {
  name: "origins",
  generateBundle(_options, bundle) {
    const chunk = Object.values(bundle).find((file) => file.type === "chunk");
    const map = new SourceMap(JSON.parse(chunk.map.toString()));
    const lines = chunk.code.split("\n").map((text, line) => {
      const { generatedLine, originalSource, originalLine } = map.findEntry(line, text.length);
      // The map's paths start in a folder for output, below the project.
      return generatedLine === line ? `${posix.join("out", originalSource)}:${originalLine + 1}` : "";
    });
    const table = { file: posix.basename(chunk.facadeModuleId), lines };
    chunk.code += `\nglobalThis.runyardOrigins = ${JSON.stringify(table)};\n`;
    delete bundle[chunk.sourcemapFileName];
  },
};

export default {
  // The host provides the sandbox's interfaces.
  external: [/^runyard:/],
  output: { sourcemap: "hidden" },
  plugins: [origins],
};
