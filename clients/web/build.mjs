// Bundles the page into --out, or with --port serves it on loopback, rebuilt at each reload.
import { parseArgs } from "node:util";
import * as esbuild from "esbuild";

async function main() {
  const {
    server,
    out,
    port,
    issuer,
    "client-id": clientId,
  } = parseArgs({
    options: {
      server: { type: "string", default: "http://127.0.0.1:8080" },
      out: { type: "string", default: "dist" },
      port: { type: "string" },
      issuer: { type: "string", default: "" },
      "client-id": { type: "string", default: "" },
    },
  }).values;
  if (!/^https?:\/\/[^\s/?#]+[^\s?#]*$/.test(server) || !URL.canParse(server)) {
    throw new Error(`the server must be a URL such as http://127.0.0.1:8080, not "${server}"`);
  }
  if (Boolean(issuer) !== Boolean(clientId)) {
    throw new Error("--issuer and --client-id go together");
  }
  const safe = /^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1)([:/]|$))/;
  if (issuer && !(safe.test(issuer) && URL.canParse(issuer))) {
    throw new Error(`the issuer must be an https URL, or one on localhost, not "${issuer}"`);
  }
  const options = {
    absWorkingDir: import.meta.dirname,
    entryPoints: ["src/index.html", "src/icon.svg", "src/main.tsx", "src/style.css"],
    loader: { ".html": "copy", ".svg": "copy", ".woff": "file", ".woff2": "file" },
    define: {
      SERVER_URL: JSON.stringify(server),
      ISSUER: JSON.stringify(issuer),
      CLIENT_ID: JSON.stringify(clientId),
    },
    outdir: out,
    bundle: true,
    minify: true,
    sourcemap: true,
  };
  if (port === undefined) {
    await esbuild.build(options);
    return console.log(`Wrote ${out}, for the server at ${server}`);
  }
  if (!/^\d+$/.test(port) || Number(port) > 65535) {
    throw new Error(`the port must be a number from 0 to 65535, not "${port}"`);
  }
  const context = await esbuild.context({ ...options, write: false });
  await context.rebuild();
  const serving = await context.serve({ host: "127.0.0.1", port: Number(port) });
  console.log(`Open http://127.0.0.1:${serving.port}/ (it plays on the server at ${server})`);
}

main().catch((error) => {
  console.error(`Error: ${error.message}`);
  process.exit(1);
});
