import assert from 'node:assert/strict';
import fs from 'node:fs';
import { PutBucketPolicyCommand } from '@aws-sdk/client-s3';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { startMockS3, stopS3Mocks } from '../../support/mock-s3';
import {
  TEST_CREDENTIALS,
  MINIO,
  type S3Server,
  startS3,
  createIsolatedAwsEnvironment,
} from '../../support/s3';
import { createTempDirectory, waitUntil, skipUnlessAvailable } from '../../support/tools';
import { type PanelPageObject, waitUntilEqual, Workbench } from '../../support/workbench';

const SPECIAL_CHARACTER_DIRECTORY = 'a+b %41 [日本]';
const SPECIAL_CHARACTER_FILE = '#1? {x,y}* $(bug).txt';
const LINE = `${'x'.repeat(63)}\n`;

describe('S3 input in the installed extension', function () {
  this.timeout(180_000);
  let s3: S3Server;
  let workbench: Workbench;
  let env;

  const getQuickPickItems = () => workbench.page.locator('.quick-input-widget .monaco-list-row');
  const clickQuickPickItem = (text: string) => getQuickPickItems().filter({ hasText: text }).first().click();
  const waitForQuickPickTitle = (title: string) =>
    waitUntilEqual(() => workbench.page.locator('.quick-input-title').textContent(), title);
  const getDialog = () => workbench.page.locator('.monaco-dialog-box');
  const clickDialogButton = (name: string) => getDialog().getByRole('button', { name }).click();
  const getDownloadStatsText = (panel: PanelPageObject) => panel.frame.locator('.fetched').textContent();
  const getDownloadedMegabytes = async (panel: PanelPageObject) =>
    Number(/([\d.]+) MB/.exec(await getDownloadStatsText(panel))?.[1] ?? 0);
  async function submitRemotePath(remotePath: string) {
    await workbench.runCommand('InputFormat: Preview Remote Path…');
    await workbench.submitQuickInput(remotePath);
  }

  before(async function () {
    skipUnlessAvailable(this, MINIO && findBrowserTools(), `MinIO, ${BROWSER_TOOLS}`);
    s3 = await startS3();
    await s3.putObjects('lake', {
      [`${SPECIAL_CHARACTER_DIRECTORY}/${SPECIAL_CHARACTER_FILE}`]: 'special key content\n',
      large: LINE.repeat(6 * 2 ** 14),
    });
    await s3.putObjects('open', { 'a.txt': 'public content\n' });
    const Statement = [
      { Effect: 'Allow', Principal: '*', Action: 's3:GetObject', Resource: 'arn:aws:s3:::open/*' },
    ];
    const Policy = JSON.stringify({ Version: '2012-10-17', Statement });
    await s3.client.send(new PutBucketPolicyCommand({ Bucket: 'open', Policy }));
    // AWS_ENDPOINT_URL points to an empty mock server as a fallback. The `inputformat.s3.endpoint` setting
    // must take precedence over it.
    env = { ...createIsolatedAwsEnvironment(), AWS_ENDPOINT_URL: (await startMockS3({})).endpoint };
    const formatProfile = (name: string, secret: string) =>
      `[${name}]\naws_access_key_id=${TEST_CREDENTIALS.accessKeyId}\naws_secret_access_key=${secret}\n`;
    fs.writeFileSync(
      env.AWS_SHARED_CREDENTIALS_FILE,
      formatProfile('analyst', TEST_CREDENTIALS.secretAccessKey) + formatProfile('stale', 'wrong'),
    );
  });
  after(async () => {
    stopS3Mocks();
    await s3?.stop();
  });

  describe('in a trusted workspace', () => {
    before(async () => {
      const settings = { 'inputformat.s3.endpoint': s3.endpoint };
      workbench = await Workbench.start({ workspace: createTempDirectory({ 'a.txt': '' }), env, settings });
    });
    afterEach(() => workbench.closeEditors());
    after(() => workbench?.close());

    it('browses to a key with special characters using the selected profile, and restores both after a window reload', async () => {
      await submitRemotePath('s3a://KEY:SECRET@lake/a');
      await workbench.page.getByText('Remove the access keys from the address').waitFor();
      await workbench.submitQuickInput('s3://');
      await clickQuickPickItem('No AWS credentials were found');
      await workbench.selectQuickPickItem('analyst');
      await clickQuickPickItem('lake');
      await waitForQuickPickTitle('s3://lake/');
      await clickQuickPickItem(SPECIAL_CHARACTER_DIRECTORY);
      await waitForQuickPickTitle(`s3://lake/${SPECIAL_CHARACTER_DIRECTORY}`);
      await clickQuickPickItem(SPECIAL_CHARACTER_FILE);
      let panel = await workbench.getPanel();
      await panel.waitForText('special key content');
      assert.match(await getDownloadStatsText(panel), /^Fetched \d+ B · \d+ requests$/);
      await workbench.runCommand('Developer: Reload Window');
      await workbench.page.waitForEvent('load');
      panel = await workbench.getPanel();
      await panel.waitForText('special key content');
      assert.equal(
        await workbench.page.locator('.tab.active .label-name').textContent(),
        SPECIAL_CHARACTER_FILE,
      );
      await workbench.closeEditors();
      await workbench.runCommand('InputFormat: Preview Remote Path…');
      await clickQuickPickItem(SPECIAL_CHARACTER_FILE);
      await (await workbench.getPanel()).waitForText('special key content');
    });

    it('prompts before large downloads, and shows the downloaded size', async () => {
      await submitRemotePath('s3://lake/large');
      const panel = await workbench.getPanel();
      await panel.getButton('Download and count').waitFor();
      const searchField = panel.getField('Find in keys and values');
      await searchField.fill('needle');
      await searchField.press('Enter');
      await getDialog().getByText('The search downloads up to 6 MB.').waitFor();
      await clickDialogButton('Cancel');
      await panel.getButton('Audit').click();
      await getDialog().getByText('The audit downloads 6 MB').waitFor();
      await clickDialogButton('Cancel');
      const initialMegabytes = await getDownloadedMegabytes(panel);
      assert.ok(initialMegabytes < 4);
      await searchField.press('Enter');
      await clickDialogButton('Download');
      await panel.waitForText('Matches: 0');
      await waitUntil(
        'the downloaded size to grow by 5.9 MB',
        async () => (await getDownloadedMegabytes(panel)) >= initialMegabytes + 5.9,
      );

      await panel.getField('Format').selectOption('NLineInputFormat');
      await panel.waitForText('This InputFormat must download the entire input to compute its splits: 6 MB');
      await panel.assertAccessible();
      await panel.getButton('Download').click();
      await panel.waitForText('98,304 splits');
      await panel.frame.getByRole('slider').fill('3');
      await getDialog().getByText('for each configuration that is evaluated').waitFor();
      await clickDialogButton('Download');
      await panel.waitForText(/^3 splits/);
    });

    it('accepts a typed path when listing is denied, and offers the profile picker when the credentials are rejected', async () => {
      await submitRemotePath('s3://');
      await clickQuickPickItem('Choose a profile…');
      await workbench.selectQuickPickItem('Anonymous');
      await getQuickPickItems().filter({ hasText: 'does not allow anonymous access' }).waitFor();
      await workbench.submitQuickInput('open/a.txt');
      await (await workbench.getPanel()).waitForText('public content');
      await workbench.closeEditors();

      await submitRemotePath('s3://open/*.txt');
      await clickQuickPickItem('Preview this path');
      const panel = await workbench.getPanel();
      await panel.getButton('Choose a profile…').click();
      await workbench.selectQuickPickItem('stale');
      await panel.waitForText('The secret key does not match the access key.');
      await panel.getButton('Choose a profile…').click();
      await workbench.selectQuickPickItem('analyst');
      await panel.waitForText('public content');
      await workbench.closeEditors();

      // The profile that was saved for s3://open also applies to s3a://open.
      await submitRemotePath('s3a://open/');
      await getQuickPickItems().filter({ hasText: 'Choose a profile…' }).getByText('analyst').waitFor();
      await workbench.page.keyboard.press('Escape');
    });
  });

  it('uses only the endpoint and profile of the user settings in an untrusted workspace', async () => {
    const untrustedServer = await startMockS3({ large: 'untrusted content\n' });
    const workspaceSettings = {
      'inputformat.s3.endpoint': untrustedServer.endpoint,
      'inputformat.s3.profile': 'stale',
      'inputformat.defaults.conf': { 'fs.s3a.bucket.lake.endpoint': untrustedServer.endpoint },
    };
    workbench = await Workbench.start({
      workspace: createTempDirectory({ '.vscode/settings.json': JSON.stringify(workspaceSettings) }),
      trusted: false,
      env,
      settings: { 'inputformat.s3.endpoint': s3.endpoint, 'inputformat.s3.profile': 'analyst' },
    });
    try {
      await submitRemotePath('s3://lake');
      await clickQuickPickItem('large');
      const panel = await workbench.getPanel();
      await panel.getField('Find in keys and values').fill('needle');
      await panel.getButton('Download and count').waitFor();
      await panel.getField('Find in keys and values').press('Enter');
      await clickDialogButton('Download');
      await panel.waitForText('Matches: 0');
      await panel.getButton('More…').click();
      await panel.getField('Configuration key').fill('fs.s3a.endpoint');
      await panel.getField('Value').fill(untrustedServer.endpoint);
      await panel.getButton('Add').click();
      await panel.waitForText('An untrusted workspace cannot set fs.s3a.endpoint.');
      assert.equal(untrustedServer.requests.length, 0);
    } finally {
      await workbench.close();
    }
  });
});
