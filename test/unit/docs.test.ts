import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describeDefect } from '../../src/common/formatting/audit';
import { ROOT } from '../support/tools';

const readProjectFile = (file: string) => fs.readFileSync(path.join(ROOT, file), 'utf8');
const listFilesRecursively = (directory: string, suffix: string) =>
  fs
    .readdirSync(path.join(ROOT, directory), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(suffix))
    .map((name) => path.join(directory, name));
const getAnchors = (page: string) =>
  Array.from(readProjectFile(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('The docs', () => {
  it('have an entry for each finding', () => {
    const ids = listFilesRecursively('src', '.ts').flatMap((file) =>
      Array.from(readProjectFile(file).matchAll(/\bid: '([\w-]+)',\s+severity/g), ([, id]) => id),
    );
    const entries = Array.from(
      readProjectFile('docs/reference/findings.md').matchAll(/^### (.*)/gm),
      ([, id]) => id,
    );
    assert.deepEqual(new Set(ids), new Set(entries));
  });

  it('have a row for each defect that an audit can diagnose', () => {
    const names = /type ReaderDefectName =([^;]*)/
      .exec(readProjectFile('src/common/data/audit.ts'))![1]
      .match(/[a-z-]+/g)!;
    const page = readProjectFile('docs/reference/audit.md').replaceAll('`', '');
    for (const name of names) assert.ok(page.includes(`| ${describeDefect(name).join(' | ')} |`), name);
  });

  it('link only to pages and headings that exist', () => {
    for (const page of ['README.md', 'CHANGELOG.md', ...listFilesRecursively('docs', '.md')]) {
      for (const [link, file, anchor] of readProjectFile(page).matchAll(/\]\(([^)#]*)(?:#([^)]+))?\)/g)) {
        const target = file ? path.join(path.dirname(page), file) : page;
        assert.ok(
          fs.existsSync(path.join(ROOT, target)) && (!anchor || getAnchors(target).includes(anchor)),
          `${page}: ${link}`,
        );
      }
    }
  });
});
