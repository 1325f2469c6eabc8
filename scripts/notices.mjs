import fs from 'node:fs';
import { ASM_VERSION } from './asm.mjs';

/** Packages that dist contains only as WebAssembly, which the bundler's metafile does not list. */
const WASM_PACKAGES = ['node_modules/zstddec', 'node_modules/xz-decompress', 'node_modules/assemblyscript'];

/** Writes the licence of every package that has code in dist to THIRD-PARTY-NOTICES.txt. */
export function writeNotices(inputs) {
  const packageDirectories = new Set([
    ...inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []),
    ...WASM_PACKAGES,
  ]);
  const notices = [...packageDirectories].sort().map((directory) => {
    const { name, version, license, author } = JSON.parse(
      fs.readFileSync(`${directory}/package.json`, 'utf8'),
    );
    const texts = fs
      .readdirSync(directory)
      .filter((file) => /^licen[cs]e/i.test(file))
      .map((file) => fs.readFileSync(`${directory}/${file}`, 'utf8').trim());
    return [
      `${name} ${version} (${license})`,
      ...(texts.length > 0 ? texts : [`Copyright ${author?.name ?? author}`]),
    ].join('\n\n');
  });
  const bzip2 =
    'libbzip2, inside @foxglove/wasm-bz2 (bzip2-1.0.6)\n\nCopyright (C) 1996-2019 Julian R Seward. https://sourceware.org/bzip2/';
  const asm = `ASM ${ASM_VERSION} (BSD-3-Clause)\n\n${fs.readFileSync('scripts/asm-license.txt', 'utf8').trim()}`;
  fs.writeFileSync(
    'dist/THIRD-PARTY-NOTICES.txt',
    `${[...notices, bzip2, asm].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`,
  );
}
