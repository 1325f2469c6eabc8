// Packages the extension as a .vsix in the project root.
import fs from 'node:fs';
import { createVSIX } from '@vscode/vsce';

for (const oldPackage of fs.readdirSync('.').filter((name) => name.endsWith('.vsix'))) fs.rmSync(oldPackage);
// The project has no public address yet, so the README's links stay relative.
await createVSIX({ dependencies: false, allowMissingRepository: true, rewriteRelativeLinks: false });
