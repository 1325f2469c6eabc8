// Builds dist, which contains everything that the extension, the command line and the library need.
import { once } from 'node:events';
import fs from 'node:fs';
import { Worker } from 'node:worker_threads';
import * as esbuild from 'esbuild';
import { writeRelocatedAsm } from './asm.mjs';
import { writeNotices } from './notices.mjs';
import { buildWasm } from './wasm.mjs';

/** Large, rarely used modules. Each is a separate bundle, so that most runs never parse it. */
const LAZY_BUNDLES = [
  {
    name: 'full-compiler',
    source: 'src/runtimes/script/host/full-compiler.ts',
    filter: /^\.\/full-compiler$/,
  },
  { name: 'encodings', source: 'src/common/formatting/encodings.ts', filter: /^\..*\/encodings$/ },
  { name: 'lazy-codecs', source: 'build/codecs.js', filter: /^#codecs$/ },
  { name: 'lazy-regexpp', source: '@eslint-community/regexpp', filter: /^@eslint-community\/regexpp$/ },
  { name: 'lazy-fflate', source: 'fflate', filter: /^fflate$/ },
  { name: 'lazy-spawn', source: 'cross-spawn', filter: /^cross-spawn$/ },
  { name: 'lazy-pako', source: 'pako', filter: /^pako$/ },
  { name: 'lazy-pbf', source: 'pbf', filter: /^pbf$/ },
  { name: 'lazy-saxes', source: 'saxes', filter: /^saxes$/ },
  {
    name: 'libbz2',
    source: '@foxglove/wasm-bz2/wasm/module.js',
    filter: /^@foxglove\/wasm-bz2\/wasm\/module\.js$/,
  },
];

/** The AWS packages have modules that match this filter, so this bundle is built without the plugins. */
const AWS_BUNDLE = { name: 'lazy-aws', source: 'src/storage/providers/s3/aws.ts', filter: /^\..*\/aws$/ };

const lazyBundlesPlugin = {
  name: 'lazy-bundles',
  setup(build) {
    for (const { name, filter } of [...LAZY_BUNDLES, AWS_BUNDLE]) {
      build.onResolve({ filter }, ({ kind }) =>
        kind === 'entry-point' ? undefined : { path: `./${name}.js`, external: true },
      );
    }
  },
};

/**
 * Imports fs, os and path directly. Without this plugin, each importing module copies all their properties at
 * startup.
 */
const directBuiltinsPlugin = {
  name: 'direct-builtins',
  setup(build) {
    build.onResolve({ filter: /^node:(?:fs|os|path)$/ }, ({ path, kind, importer }) =>
      kind === 'import-statement' && !importer.includes('node_modules')
        ? { path, namespace: 'builtin' }
        : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `export default require('${path}');`,
    }));
  },
};

// Identifiers are not minified, since they appear in users' stack traces and as the types of values.
const commonOptions = {
  bundle: true,
  outdir: 'dist',
  metafile: true,
  logLevel: 'warning',
  legalComments: 'none',
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
};

const nodeOptions = {
  ...commonOptions,
  platform: 'node',
  // The extension and its workers run on the editor's own Node.
  target: 'node22',
  mainFields: ['module', 'main'],
  external: ['vscode', '*.wasm'],
  supported: { 'dynamic-import': false },
  plugins: [lazyBundlesPlugin, directBuiltinsPlugin],
};

fs.mkdirSync('dist', { recursive: true });
// Generating the types takes as long as the rest of the build, so it runs in a separate thread.
const typesBuilt = once(new Worker(new URL('./types.mjs', import.meta.url)), 'exit');
await buildWasm();
const results = await Promise.all([
  esbuild.build({
    ...nodeOptions,
    entryPoints: {
      library: 'src/library/index.ts',
      extension: 'src/extension/main.ts',
      worker: 'src/worker/main.ts',
      'reader-host': 'src/runtimes/script/host/main.ts',
      'write-guard-thread': 'src/runtimes/script/host/writes/write-guard-thread.ts',
      'bzip2-thread': 'src/runtimes/builtin/bzip2-thread.ts',
      'fetch-thread': 'src/storage/remote/fetch-thread.ts',
      ...Object.fromEntries(LAZY_BUNDLES.map(({ name, source }) => [name, source])),
    },
  }),
  // These bundles run no user code, and minified identifiers shorten their startup.
  esbuild.build({
    ...nodeOptions,
    entryPoints: {
      cli: 'src/platform/start-command.ts',
      command: 'src/cli/main.ts',
      'pool-thread': 'src/features/scan/pool/thread.ts',
    },
    minifyIdentifiers: true,
  }),
  esbuild.build({
    ...nodeOptions,
    entryPoints: { [AWS_BUNDLE.name]: AWS_BUNDLE.source },
    plugins: [],
    minifyIdentifiers: true,
  }),
  esbuild.build({ ...commonOptions, entryPoints: { webview: 'src/webview/main.tsx' }, target: 'es2024' }),
]);

fs.writeFileSync('dist/cli.js', `#!/usr/bin/env node\n${fs.readFileSync('dist/cli.js', 'utf8')}`);
fs.chmodSync('dist/cli.js', 0o755);
fs.rmSync('dist/bridge', { recursive: true, force: true });
fs.cpSync('src/bridge', 'dist/bridge', { recursive: true });
await writeRelocatedAsm('dist/bridge/asm.jar');
writeNotices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs)));
await typesBuilt;
