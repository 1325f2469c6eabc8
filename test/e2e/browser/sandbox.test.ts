import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { generateMainClass, generateSubmissionCode } from '../../jvm/driver/support';
import { JAVA_HELPER_METHODS } from '../../jvm/sandbox/hadoop-writes';
import { createTempDirectory, waitUntil } from '../../support/tools';
import { Workbench } from '../../support/workbench';

const DRIVER_SOURCE = generateMainClass(
  `new File("out/part-r-00000").delete();
  write(new FileOutputStream("generated.txt"), "first version");
  ${generateSubmissionCode(undefined, '"generated.txt"').replace('job.wait', 'job.setMapperClass(Logs.class); job.setNumReduceTasks(0); job.wait')}`,
  'mapreduce',
  `${JAVA_HELPER_METHODS}
  public static class Logs extends Mapper<Object, Object, Object, Object> {
    public void setup(Context context) throws IOException { new File("mapper.log").createNewFile(); }
  }`,
);

describe('Write sandbox in the installed extension', function () {
  this.timeout(300_000);
  const workspace = createTempDirectory({ 'src/demo/Main.java': DRIVER_SOURCE, 'out/part-r-00000': 'kept' });
  const listExistingFiles = () =>
    ['out/part-r-00000', 'generated.txt', 'mapper.log'].filter((name) =>
      fs.existsSync(path.join(workspace, name)),
    );
  let workbench: Workbench;

  before(async function () {
    workbench = await Workbench.startWithHadoop(this, workspace);
  });
  after(() => workbench?.close());

  it('lists the writes of a driver and a Mapper, updates after a save, and changes real files only after confirmation', async () => {
    await workbench.openFile('Main.java');
    await workbench.page.locator('.codelens-decoration a', { hasText: 'Preview this job' }).first().click();
    const dialog = workbench.page.locator('.monaco-dialog-box');
    await dialog.getByRole('button', { name: 'Run the Driver' }).click();
    await workbench.submitQuickInput('');
    const panel = await workbench.getPanel();
    await panel.waitForText('first version', 90_000);
    for (const line of ['delete out/part-r-00000', 'create generated.txt', 'create mapper.log'])
      await panel.waitForText(`redirected: ${line}`);

    fs.writeFileSync(
      path.join(workspace, 'src/demo/Main.java'),
      DRIVER_SOURCE.replace('first version', 'second version'),
    );
    await panel.waitForText('second version', 60_000);
    assert.deepEqual(listExistingFiles(), ['out/part-r-00000']);

    await panel.getButton('Allow real writes…').click();
    await dialog.getByText(/will be executed without the sandbox:\s*delete out\/part-r-00000/).waitFor();
    await dialog.getByRole('button', { name: 'Allow Real Writes' }).click();
    await panel.waitForText('The write sandbox is disabled.');
    await waitUntil(
      'generated.txt and mapper.log to exist on disk',
      () => listExistingFiles().join() === 'generated.txt,mapper.log',
    );

    await panel.getButton('Enable the sandbox').click();
    await panel.frame
      .getByText(/redirected/)
      .first()
      .waitFor();
    await panel.waitForText('Write sandbox: your code modified no real files.');
  });
});
