import zlib from 'node:zlib';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { createTempDirectory, skipUnlessAvailable } from '../../support/tools';
import { waitUntilEqual, Workbench } from '../../support/workbench';

function createGzipPart(fileIndex: number) {
  const lines = Array.from({ length: 9000 }, (_, lineIndex) => `file ${fileIndex} line ${lineIndex}`);
  if (fileIndex === 5 || fileIndex === 7) lines[8000] += ' caf\xe9';
  if (fileIndex === 7) lines[8500] += ' th\xe9';
  const compressedBytes = zlib.gzipSync(Buffer.from(lines.join('\n'), 'latin1'));
  return fileIndex === 2 || fileIndex === 9 ? compressedBytes.subarray(0, 20) : compressedBytes;
}

describe('Findings and failures of a directory input in the installed extension', function () {
  this.timeout(180_000);
  const workspace = createTempDirectory(
    Object.fromEntries(
      Array.from({ length: 11 }, (_, index) => [`logs/part-${10 + index}.gz`, createGzipPart(index)]),
    ),
  );
  let workbench: Workbench;

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    workbench = await Workbench.start({ workspace, viewport: { width: 1560, height: 860 } });
  });
  after(() => workbench?.close());

  it('navigates to each record of a finding, and lists each corrupt file', async () => {
    const panel = await workbench.previewFile('logs');
    const getSelectedLine = () =>
      panel.frame
        .locator('.record-table .row[aria-selected="true"]')
        .innerText()
        .then((text) => /file \d+ line \d+/.exec(text)?.[0]);
    await panel.waitForText('This affects at least 3 records in 2 files.');
    const finding = panel.frame.locator('.finding', { hasText: 'not-utf8' });
    await finding.getByRole('button', { name: 'Show' }).click();
    await waitUntilEqual(getSelectedLine, 'file 5 line 8000');
    await finding.getByRole('button', { name: 'Previous' }).click();
    await waitUntilEqual(getSelectedLine, 'file 7 line 8500');
    await finding.locator('summary').click();
    await finding.getByRole('button', { name: 'part-17.gz' }).click();
    await waitUntilEqual(getSelectedLine, 'file 7 line 8000');
    await panel.waitForText('2 of 3');

    await panel.frame.locator('.job-failure summary').click();
    await waitUntilEqual(
      () => panel.frame.locator('.job-failure li button').allInnerTexts(),
      ['part-12.gz', 'part-19.gz'],
    );
    await panel.assertAccessible();
  });
});
