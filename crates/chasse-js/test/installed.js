// Packs dist/ as it stands, and installs the tarball in a new project outside the checkout.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const project = mkdtempSync(join(tmpdir(), 'chasse-js-'));
process.on('exit', () => rmSync(project, { recursive: true }));

export const run = (program, ...args) => execFileSync(program, args, { cwd: project, encoding: 'utf8' }).trim();
export const write = (name, text) => writeFileSync(join(project, name), text);

write('package.json', '{ "type": "module" }');
const tarball = join(project, run('npm', 'pack', '--silent', '--ignore-scripts', process.cwd()));
run('npm', 'install', '--offline', '--no-audit', tarball);

/** An expression that uses `chacha20poly1305`, and its value: the tag of nothing under zeros. */
export const SEAL = 'chacha20poly1305(new Uint8Array(32), new Uint8Array(12)).encrypt(new Uint8Array()).join()';
export const TAG = Buffer.from('4eb972c9a8fb3a1b382bb4d36f5ffad1', 'hex').join();
export const IMPORT = "import { chacha20poly1305 } from 'chasse';";
