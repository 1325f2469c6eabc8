import assert from 'node:assert/strict';
import {
  isListedUnderRoots,
  isOtherFileOnServer,
  isSuffixOfRoot,
} from '../../../src/extension/panel/task-input';

describe("A logged file and a panel's input", () => {
  it('match locally only if the listing includes the file', () => {
    const cases: [file: string, root: string, expected: boolean][] = [
      ['/out/run1/part-0', '/out/run1/part-0', true],
      ['/out/run2/part-0', '/out/run1/part-0', false],
      ['/out/run10/part-0', '/out/run1', false],
      ['/out/run2/part-0', '/out/', true],
      ['/out/_temporary/part-0', '/out', false],
      ['/out/_temporary/part-0', '/out/_temporary', true],
    ];
    for (const [file, root, expected] of cases)
      assert.equal(isListedUnderRoots(file, [root]), expected, `${file} under ${root}`);
  });

  it('match by a relative path only if it is a suffix of the input path', () => {
    const files = ['part-0', 'run1/part-0', 'run2/part-0', 'un1/part-0', '/run1/part-0'];
    assert.deepEqual(
      files.filter((file) => isSuffixOfRoot(file, ['/out/run1/part-0'])),
      ['part-0', 'run1/part-0'],
    );
  });

  it("differ if the file is on the input's server but outside the input path", () => {
    const cases: [file: string, pattern: string, expected: boolean][] = [
      ['s3a://lake/run2/part-0', 's3://lake/run1/part-0', true],
      ['s3a://lake/run1/part-0', 's3://lake/run1/part-0', false],
      ['s3://lake/run10/part-0', 's3://lake/run1', true],
      ['s3://lake/run10/part-0', 's3://lake/run*', false],
      ['s3://lake/a[1]/part-0', 's3://lake/a\\[1\\]', false],
      ['hdfs://namenode/run2/part-0', 's3://lake/run1/part-0', false],
      ['/run2/part-0', 'file:///run1/part-0', false],
    ];
    for (const [file, pattern, expected] of cases)
      assert.equal(isOtherFileOnServer(file, [pattern]), expected, `${file} and ${pattern}`);
  });
});
