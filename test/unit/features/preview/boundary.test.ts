import assert from 'node:assert/strict';
import type { PreviewRow } from '../../../../src/common/data/preview';
import { LINE_FILE_FORMAT } from '../../../../src/engine/formats/text/file-format';
import { getSplitBoundaryDetails } from '../../../../src/features/preview/boundary';
import { createPagingContext } from '../../../../src/features/preview/locate';
import { scanJob } from '../../../../src/features/scan/scan-job';
import { BuiltinRuntime } from '../../../../src/runtimes/builtin/builtin-runtime';
import { createJobForPaths } from '../../../support/jobs';
import { createTempDirectory } from '../../../support/tools';

describe('getSplitBoundaryDetails', () => {
  it('identifies a boundary by split index and part index', async () => {
    const job = createJobForPaths(
      createTempDirectory({ a: 'a1\na2\n', b: 'b1\nb2\n' }),
      ['.'],
      'CombineTextInputFormat',
    );
    const runtime = new BuiltinRuntime();
    const plannedJob = await runtime.planJob(job);
    const { plan } = plannedJob;
    const paging = createPagingContext(scanJob(plannedJob));
    const { path, rowsBefore, rowsAfter } = (await getSplitBoundaryDetails(paging, 0, 1, LINE_FILE_FORMAT))!;
    const getRowValues = (rows: PreviewRow[]) => rows.map(({ record }) => record!.value.bytes);
    assert.deepEqual(
      [path, getRowValues(rowsBefore), getRowValues(rowsAfter)],
      [plan.files[1].path, ['a1', 'a2'], ['b1', 'b2']],
    );
    assert.equal(await getSplitBoundaryDetails(paging, 0, 0, LINE_FILE_FORMAT), undefined);
  });
});
