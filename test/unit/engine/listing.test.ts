import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { INPUT_DIR_RECURSIVE, PATHFILTER_CLASS } from '../../../src/engine/conf/keys';
import { GlobPattern } from '../../../src/engine/fs/glob';
import { withReader } from '../../../src/features/scan/split-reader';
import { readRecords, TextInputFormat } from '../../../src/library';
import { toLiteralPattern } from '../../../src/platform/paths';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { createJobForContent, createJobForPaths, getFindingIds, getValues, runJob } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

describe('Input file listing', () => {
  it('reads a file by its literal path even if the name contains special characters', async () => {
    const names = ['a b', 'a,b', 'a[1]', 'a1', '{a,b}', 'a*', 'a\\b', '12:30', '資料', '${user.name}', '%41'];
    const directory = createTempDirectory(Object.fromEntries(names.map((name) => [`x,[y]/${name}`, name])));
    for (const name of names) {
      const result = await runJob({
        paths: [toLiteralPattern(path.join(directory, 'x,[y]', name))],
        format: 'TextInputFormat',
        conf: {},
      });
      assert.deepEqual(getValues(result), [name]);
      assert.deepEqual(getFindingIds(result), name.includes(':') ? ['colon-in-name'] : []);
    }
  });

  it('follows symbolic links, and reports a link cycle as skipped', async () => {
    const directory = createTempDirectory({ 'in/a': 'a', 'other/b': 'b' });
    fs.symlinkSync('../other', path.join(directory, 'in/linked'));
    fs.symlinkSync('../in', path.join(directory, 'other/back'));
    fs.symlinkSync('self', path.join(directory, 'in/self'));
    const job = createJobForPaths(directory, ['in'], 'TextInputFormat', { [INPUT_DIR_RECURSIVE]: 'true' });
    assert.deepEqual(getValues(await runJob(job)), ['a', 'b']);
    assert.deepEqual((await new BuiltinRuntime().planJob(job)).plan.skippedFiles, [
      { path: `${directory}/in/linked/back`, reason: 'loop' },
    ]);
  });

  it("applies a format's path filter, and rejects a configured Java PathFilter class", async () => {
    class TempFileExcludingInputFormat extends TextInputFormat {
      override getInputPathFilter() {
        return { accept: (file: { getName(): string }) => !file.getName().endsWith('.tmp') };
      }
    }
    assert.deepEqual(
      readRecords(TempFileExcludingInputFormat, {
        paths: [createTempDirectory({ 'a.log': 'kept', 'b.tmp': 'dropped' })],
      }).map(({ value }) => value),
      ['kept'],
    );
    assert.equal(
      (await runJob(createJobForContent('a', 'TextInputFormat', { [PATHFILTER_CLASS]: 'my.Filter' }))).failure
        ?.key,
      PATHFILTER_CLASS,
    );
  });

  it('evaluates a glob with 40 wildcards, and rejects a glob with too many alternatives', async () => {
    assert.equal(new GlobPattern(`${'*a'.repeat(40)}b`).matches('a'.repeat(250)), false);
    assert.match(
      (await runJob(createJobForPaths(createTempDirectory(), ['{a,b}'.repeat(40)]))).failure!.message,
      /alternatives/,
    );
  });
});

describe('Reading a file that is modified after planning', () => {
  const readAfterModification = async (modifyFile: (file: string) => void) => {
    const job = createJobForContent('a\nb\n');
    const runtime = new BuiltinRuntime();
    const plannedJob = await runtime.planJob(job);
    modifyFile(job.paths[0]);
    return withReader(plannedJob, 0, undefined, async (reader) => ({
      values: (await reader.readViews(9, 9)).map(({ value }) => value.bytes),
      failure: reader.failure,
    }));
  };

  it('reads only the planned length of a file that has grown', async () => {
    assert.deepEqual((await readAfterModification((file) => fs.appendFileSync(file, 'c\n'))).values, [
      'a',
      'b',
    ]);
  });

  it('fails instead of returning fewer records if the file is truncated or deleted', async () => {
    assert.match(
      (await readAfterModification((file) => fs.truncateSync(file, 2))).failure!.message,
      /was truncated after/,
    );
    assert.match(
      (await readAfterModification((file) => fs.rmSync(file))).failure!.message,
      /no longer exists/,
    );
  });
});
