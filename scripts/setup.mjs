// Installs the dependencies if the lock file has changed, then builds. This script imports no dependency.
import { execFileSync, execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';

const STAMP_FILE = 'node_modules/.installed';
const lockHash = createHash('sha256').update(fs.readFileSync('package-lock.json')).digest('hex');

if (!fs.existsSync(STAMP_FILE) || fs.readFileSync(STAMP_FILE, 'utf8') !== lockHash) {
  execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
  fs.writeFileSync(STAMP_FILE, lockHash);
}
execFileSync(process.execPath, ['scripts/build.mjs'], { stdio: 'inherit' });
