// The as a user of Node, TypeScript or a bundler meets it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { IMPORT, SEAL, TAG, project, run, write } from './installed.js';

const tool = (name) => resolve('node_modules/.bin', name);

test('it is small, and installing it runs and fetches nothing', () => {
  const scripts = ['index', 'engine', 'wasm'].map((name) => readFileSync(join(project, `node_modules/chasse/dist/${name}.js`)));
  assert.ok(gzipSync(Buffer.concat(scripts)).length < 25_000);
  const manifest = JSON.parse(readFileSync(join(project, 'node_modules/chasse/package.json')));
  assert.equal(manifest.dependencies, undefined);
  assert.deepEqual(Object.keys(manifest.scripts).filter((name) => /install|prepare/.test(name)), []);
  assert.match(readFileSync('../../Cargo.toml', 'utf8'), new RegExp(`^version = "${manifest.version}"`, 'm'));
});

test('it runs in Node, in a worker and from a bundle', () => {
  write('main.js', `${IMPORT} console.log(${SEAL});`);
  assert.equal(run('node', 'main.js'), TAG);
  assert.equal(run('node', '-e', 'new worker_threads.Worker("./main.js")'), TAG);
  run(tool('esbuild'), 'main.js', '--bundle', '--minify', '--format=cjs', '--outfile=bundle.cjs', '--log-level=error');
  assert.equal(run('node', 'bundle.cjs'), TAG);
});

test('without WebAssembly, the first call says what is missing', () => {
  write('bare.js', `${IMPORT} delete globalThis.WebAssembly; try { ${SEAL} } catch (error) { console.log(error.message) }`);
  assert.match(run('node', 'bare.js'), /needs WebAssembly with SIMD/);
});

test("the guides' examples pass the type checker and run", () => {
  const pages = { readme: 'README.md', guide: '../../docs/javascript.md' };
  for (const [name, page] of Object.entries(pages)) {
    const [, example] = readFileSync(page, 'utf8').match(/```js\n(.*?)```/s);
    write(`${name}.ts`, `${example}\n// @ts-expect-error A string is not bytes.\n() => xchacha20poly1305(key, 'nonce');`);
  }
  run(tool('tsc'), '--strict', '--skipDefaultLibCheck', '--module', 'nodenext', 'readme.ts', 'guide.ts');
  for (const name of Object.keys(pages)) assert.equal(run('node', `${name}.js`), 'one, two, cha-cha-cha');
});
