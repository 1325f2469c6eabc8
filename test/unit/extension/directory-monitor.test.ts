import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { DirectoryMonitor } from '../../../src/extension/panel/directory-monitor';
import { createTempDirectory } from '../../support/tools';

describe('DirectoryMonitor', () => {
  it('reports a created, replaced or deleted directory, and ignores changes to its entries', async () => {
    const root = createTempDirectory({ 'next/day=1/a': '' });
    const resolvePath = (name: string) => path.join(root, name);
    let changeCount = 0;
    const monitor = new DirectoryMonitor([resolvePath('out/day=1')], () => changeCount++);
    const steps: [name: string, action: () => unknown, expectedCount: number][] = [
      ['missing', () => undefined, 0],
      ['created with its parent', () => fs.mkdirSync(resolvePath('out/day=1'), { recursive: true }), 1],
      ['a new entry', () => fs.writeFileSync(resolvePath('out/day=1/a'), ''), 1],
      [
        'its parent replaced',
        () => {
          fs.renameSync(resolvePath('out'), resolvePath('old'));
          fs.renameSync(resolvePath('next'), resolvePath('out'));
        },
        2,
      ],
      ['deleted', () => fs.rmSync(resolvePath('out'), { recursive: true }), 3],
    ];
    try {
      for (const [name, action, expectedCount] of steps) {
        action();
        await monitor.pollDirectories();
        assert.equal(changeCount, expectedCount, name);
      }
    } finally {
      monitor.dispose();
    }
  });
});
