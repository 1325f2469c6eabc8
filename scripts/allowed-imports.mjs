// A lint rule that enforces the layers of docs/architecture.md.
import path from 'node:path';

const SOURCE = path.resolve(import.meta.dirname, '../src');

/** Every directory of `engine`. Each may import only those before it, so no two import each other. */
const ENGINE_ORDER = [
  'validation',
  'kernel',
  'io',
  'fs',
  'conf',
  'writables',
  'anomalies',
  'mapreduce',
  'codecs',
  'lines',
  'planners',
  'rows/errors',
  'rows/json',
  'rows',
  'formats',
  'formats/text',
  'formats/sequence',
  'formats/orc/encodings',
  ...['avro', 'parquet', 'orc'].flatMap((format) => [`formats/${format}/decoder`, `formats/${format}`]),
  'spark',
  'registry',
  'detection',
  'reuse',
].map((directory) => `engine/${directory}`);

/** The modules of `engine` that a feature may import. None of them opens a file or reads a record. */
const ENGINE_WITHOUT_IO = [
  'codecs/registry',
  'conf',
  'detection/format-mismatch',
  'detection/partial-copies',
  'detection/sample-anomalies',
  'formats/family',
  'formats/file-format',
  'formats/registration',
  'formats/sequence/layout',
  'fs/glob',
  'fs/input-paths',
  'fs/path',
  'io/byte-buffer',
  'io/checksums',
  'io/data-output',
  'kernel/encoder-kernel',
  'kernel/profile-kernel',
  'lines/delimiter',
  'mapreduce/split',
  'planners/planner',
  'planners/split-size',
  'registry',
  'spark/settings',
  'validation/limits',
  'writables/text',
  'writables/writable',
].map((module) => `engine/${module}`);

const RUNTIME_LAYERS = ['common', 'engine', 'platform', 'storage', 'runtimes'];

/** The imports that each directory may have besides its own. The longest matching prefix applies. */
const ALLOWED_IMPORTS = {
  common: [],
  platform: ['common', 'engine'],
  storage: ['common', 'engine', 'platform'],
  runtimes: RUNTIME_LAYERS,
  // A reader's `import 'inputformat-preview'` resolves to the library.
  'runtimes/script/host': [...RUNTIME_LAYERS, 'library'],
  features: ['common', 'platform', 'storage', 'runtimes', ...ENGINE_WITHOUT_IO],
  worker: [...RUNTIME_LAYERS, 'features'],
  library: [...RUNTIME_LAYERS, 'features'],
  cli: [...RUNTIME_LAYERS, 'features', '../package.json'],
  extension: [...RUNTIME_LAYERS, 'features', 'worker'],
  webview: ['common'],
};

const toSourcePath = (file) => path.relative(SOURCE, file).replaceAll(path.sep, '/');
const isWithin = (child, parent) => `${child}/`.startsWith(`${parent}/`);

/**
 * `importer` and `target` are paths relative to `src`. `target` is a module without its suffix, or a
 * directory with an index.
 */
export function isImportAllowed(importer, target) {
  if (isWithin(importer, 'engine') && isWithin(target, 'engine')) {
    const targetDirectory = target.endsWith('/decoder') ? target : path.posix.dirname(target);
    const targetIndex = ENGINE_ORDER.indexOf(targetDirectory);
    return targetIndex >= 0 && targetIndex <= ENGINE_ORDER.indexOf(path.posix.dirname(importer));
  }
  if (isWithin(importer, 'engine')) return isWithin(target, 'common');
  const layer = Object.keys(ALLOWED_IMPORTS).findLast((directory) => isWithin(importer, directory));
  return layer !== undefined && [layer, ...ALLOWED_IMPORTS[layer]].some((prefix) => isWithin(target, prefix));
}

export const allowedImports = {
  meta: { messages: { forbidden: 'src/{{importer}} may not import {{target}}: see docs/architecture.md.' } },
  create(context) {
    const importer = toSourcePath(context.filename);
    const checkImport = (source) => {
      if (typeof source?.value !== 'string' || !source.value.startsWith('.')) return;
      const target = toSourcePath(path.resolve(path.dirname(context.filename), source.value));
      if (!isImportAllowed(importer, target))
        context.report({ node: source, messageId: 'forbidden', data: { importer, target } });
    };
    return {
      'ImportDeclaration, ExportNamedDeclaration, ExportAllDeclaration, ImportExpression, TSImportType': (
        node,
      ) => checkImport(node.source),
      'CallExpression[callee.name="require"]': (node) => checkImport(node.arguments[0]),
    };
  },
};
