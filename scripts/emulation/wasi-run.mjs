// Usage: node wasi-run.mjs PROGRAM.wasm [ARGUMENT...]
// Runs a test binary, which sees the environment and the known-answer files.
import { existsSync, readFileSync } from 'node:fs';
import { argv, env, exit } from 'node:process';
import { WASI } from 'node:wasi';

const args = argv.slice(2), vectors = env.CHASSE_VECTORS;
const preopens = existsSync(vectors) ? { [vectors]: vectors } : {};
const wasi = new WASI({ version: 'preview1', args, env, preopens, returnOnExit: true });
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), wasi.getImportObject());
exit(wasi.start(instance));
