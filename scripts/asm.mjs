// Copies ASM's classes into dist under a relocated package, so that they cannot clash with a user's copy of
// ASM.
import fs from 'node:fs';
import { unzipSync, zipSync } from 'fflate';
import { require as requireTypeScript } from 'tsx/cjs/api';

export const ASM_VERSION = '9.11.1';
const ARTIFACTS = [
  [`org.ow2.asm:asm:${ASM_VERSION}`, 'ae4e6e10d59d0a1500317764b21881ad883f8550e33c66e6142f7032c6fb566c'],
  [
    `org.ow2.asm:asm-commons:${ASM_VERSION}`,
    '6a5095ec53726156a78b2cd2efd45bc4e877754eca7c234f61224a53d6bfa661',
  ],
];

// The two package names have the same length, so replacing one leaves every offset in a class file valid.
const ORIGINAL_PACKAGE = 'org/objectweb/asm';
const RELOCATED_PACKAGE = 'inputformat/shade';

const relocatePackage = (text) => text.replaceAll(ORIGINAL_PACKAGE, RELOCATED_PACKAGE);

export async function writeRelocatedAsm(outputFile) {
  const { fetchJars } = requireTypeScript('../src/runtimes/jvm/classpath/maven-central.ts', import.meta.url);
  const entries = (await fetchJars(ARTIFACTS))
    .flatMap((jar) => Object.entries(unzipSync(fs.readFileSync(jar))))
    .filter(([name]) => name.startsWith(ORIGINAL_PACKAGE) && name.endsWith('.class'))
    .map(([name, bytes]) => [
      relocatePackage(name),
      Buffer.from(relocatePackage(Buffer.from(bytes).toString('latin1')), 'latin1'),
    ]);
  // A fixed time keeps the jar's hash, and so the cache key of the compiled bridge, the same in every build.
  fs.writeFileSync(outputFile, zipSync(Object.fromEntries(entries), { mtime: '2000-01-01T00:00:00' }));
}
