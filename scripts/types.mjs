// Writes the library's types as one declaration file, and as an ambient module that works without the
// package.
import fs from 'node:fs';

const OUTPUT = 'dist/ambient.d.ts';

const builtAtMs = fs.statSync(OUTPUT, { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (fs.globSync('src/**/*.ts').some((file) => fs.statSync(file).mtimeMs >= builtAtMs)) {
  const { generateDtsBundle } = await import('dts-bundle-generator');
  const [types] = generateDtsBundle(
    [{ filePath: 'src/library/index.ts', output: { noBanner: true, exportReferencedTypes: false } }],
    {
      preferredConfigPath: 'tsconfig.json',
    },
  );
  // A Buffer is a Uint8Array, and a reader's project may not have Node's types.
  const portableTypes = types.replace(/\bBuffer\b/g, 'Uint8Array');
  fs.writeFileSync('dist/library.d.ts', portableTypes);
  fs.writeFileSync(
    OUTPUT,
    `// The reader API of InputFormat Preview, for completion. Do not edit.\ndeclare module 'inputformat-preview' {\n${portableTypes.replace(/^(export )?declare /gm, '$1')}}\n`,
  );
  fs.copyFileSync(OUTPUT, 'examples/typescript/inputformat-preview.d.ts');
}
