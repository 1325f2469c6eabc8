// Compiles the kernel and collects the codecs' WebAssembly, which the engine imports as `#wasm` and
// `#codecs`.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const KERNEL = 'src/engine/kernel/kernel.as.ts';
const OUTPUT = 'build/wasm.js';

async function compileKernel() {
  const { default: asc } = await import('assemblyscript/asc');
  let binary;
  const { error, stderr } = await asc.main(
    [
      KERNEL,
      '-O3',
      '--enable',
      'simd',
      '--runtime',
      'stub',
      '--noAssert',
      '--importMemory',
      '--outFile',
      'kernel.wasm',
    ],
    {
      writeFile: (_name, contents) => {
        binary = contents;
      },
    },
  );
  if (error) throw new Error(stderr.toString());
  return binary;
}

/** Returns the WebAssembly of libbz2 without its 1 MB of debug sections. */
async function stripBzip2Wasm() {
  const { default: binaryen } = await import('assemblyscript/binaryen');
  const module = binaryen.readBinary(fs.readFileSync('node_modules/@foxglove/wasm-bz2/wasm/module.wasm'));
  module.runPasses(['strip-dwarf', 'strip-debug']);
  return module.emitBinary();
}

/** Extracts the WebAssembly of a package that ships it only as base64 inside an asynchronous loader. */
function extractEmbeddedWasm(specifier) {
  const loader = fs.readFileSync(fileURLToPath(import.meta.resolve(specifier)), 'utf8');
  return Buffer.from(/AGFzbQ[\w+/=]+/.exec(loader)[0], 'base64');
}

function writeBase64Module(file, modules) {
  const lines = Object.entries(modules).map(
    ([name, bytes]) => `exports.${name} = '${Buffer.from(bytes).toString('base64')}';\n`,
  );
  fs.writeFileSync(file, lines.join(''));
}

export async function buildWasm() {
  const getModifiedMs = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const sources = fs.readdirSync(path.dirname(KERNEL)).map((name) => path.join(path.dirname(KERNEL), name));
  if (
    [...sources, 'scripts/wasm.mjs', 'package-lock.json'].every(
      (input) => getModifiedMs(input) < getModifiedMs(OUTPUT),
    )
  )
    return;
  fs.mkdirSync('build', { recursive: true });
  const codecs = {
    bzip2: await stripBzip2Wasm(),
    zstd: extractEmbeddedWasm('zstddec/stream'),
    xz: extractEmbeddedWasm('xz-decompress'),
  };
  writeBase64Module('build/codecs.js', codecs);
  writeBase64Module(OUTPUT, { kernel: await compileKernel() });
}
