// Fills dist/: the WebAssembly module as a script, the compiled TypeScript and the licences.
import { execFileSync, execSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

// The stack comes first in memory, so that overflowing it traps. It is zeroed after every call,
// so it should be no larger than it has to be.
const STACK_LEN = 4096;
// The kernels bring their own vectors, so the compiler's would only add size.
const flags = ['-Ctarget-feature=+simd128', '-Cno-vectorize-loops', `-Clink-arg=-zstack-size=${STACK_LEN}`, '-Clink-arg=--stack-first'];

const messages = execFileSync(
  'cargo',
  ['build', '--locked', '--profile=wasm', '--target=wasm32-unknown-unknown', '--message-format=json-render-diagnostics'],
  { env: { ...process.env, CARGO_ENCODED_RUSTFLAGS: flags.join('\x1f') }, stdio: ['ignore', 'pipe', 'inherit'], encoding: 'utf8' },
);
const artifacts = messages.trim().split('\n').flatMap((line) => JSON.parse(line).filenames ?? []);
const wasm = readFileSync(artifacts.find((name) => name.endsWith('.wasm')), 'hex');

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
// As a script it needs no loader in a bundler, and no `await`. Hex compresses better than base64.
writeFileSync('dist/wasm.js', `export const STACK_LEN = ${STACK_LEN};\nexport const WASM = '${wasm}';\n`);
// npm leaves out symbolic links.
for (const name of ['LICENSE-APACHE', 'LICENSE-MIT']) copyFileSync(name, `dist/${name}`);
// Editors show the types' comments. The scripts' would only be downloaded.
execSync('tsc --declaration --emitDeclarationOnly && tsc --removeComments --noCheck', { stdio: 'inherit' });
