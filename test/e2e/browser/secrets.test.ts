import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  ACCESS_KEY,
  assertNoSecrets,
  formatConfXml,
  SECRET,
  SECRET_CONF,
  TOKEN,
} from '../../support/canaries';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { createIsolatedAwsEnvironment } from '../../support/s3';
import { createTempDirectory, waitUntil, skipUnlessAvailable } from '../../support/tools';
import { type PanelPageObject, waitUntilEqual, Workbench } from '../../support/workbench';

/**
 * Returns a browser script that evaluates to the text of IndexedDB and localStorage, where the editor stores
 * its state. The script first rewrites each IndexedDB string with the function whose source is
 * `transformSource`.
 */
const createStateDumpScript = (transformSource = '(text) => text') => `(async () => {
  const awaitRequest = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const texts = [];
  for (const { name } of await indexedDB.databases()) {
    const database = await awaitRequest(indexedDB.open(name));
    for (const storeName of database.objectStoreNames) {
      const store = database.transaction(storeName, 'readwrite').objectStore(storeName);
      for (const key of await awaitRequest(store.getAllKeys())) {
        const value = await awaitRequest(store.get(key));
        const edited = typeof value === 'string' ? (${transformSource})(value) : value;
        if (edited !== value) await awaitRequest(store.put(edited, key));
        texts.push(ArrayBuffer.isView(edited) ? new TextDecoder().decode(edited) : JSON.stringify(edited));
      }
    }
    database.close();
  }
  return texts.join() + JSON.stringify(localStorage);
})()`;

describe('Secrets in the installed extension', function () {
  this.timeout(240_000);
  const workspace = createTempDirectory({ 'core-site.xml': formatConfXml(SECRET_CONF) });
  let s3: Awaited<ReturnType<typeof startMockS3>>;
  let workbench: Workbench;
  let panel: PanelPageObject;

  const getLastRequestCredentials = () => {
    const { accessKey, headers } = s3.requests.at(-1) ?? {};
    return Promise.resolve([accessKey, headers?.['x-amz-security-token']]);
  };
  /**
   * Reloads the window so that the editor writes its state, evaluates `script` on another page of the same
   * origin, and reopens the editor. Returns the result of `script`.
   */
  const reloadAndEvaluate = async (script: string) => {
    const editorUrl = workbench.page.url();
    await waitUntil('the panel state to be stored', async () =>
      (await workbench.page.evaluate<string>(createStateDumpScript())).includes(
        'mainThreadWebview-inputformat.preview',
      ),
    );
    await workbench.runCommand('Developer: Reload Window');
    await workbench.page.waitForEvent('load');
    await workbench.page.goto(new URL('/healthz', editorUrl).href);
    const result = await workbench.page.evaluate<string>(script);
    s3.requests.length = 0;
    await workbench.page.goto(editorUrl);
    panel = await workbench.getPanel();
    return result;
  };
  const assertNoSecretsStored = async () => {
    const state = await reloadAndEvaluate(createStateDumpScript());
    assert.match(state, /inputformat\.secret\./);
    assertNoSecrets(state);
  };
  const openMoreOptions = async () => {
    await panel.getButton('More…').waitFor();
    if (!(await panel.getField('Configuration key').isVisible())) await panel.getButton('More…').click();
  };

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    s3 = await startMockS3({ 'a.txt': 'one\ntwo\n' });
    workbench = await Workbench.start({
      workspace,
      env: { ...createIsolatedAwsEnvironment(), AWS_ENDPOINT_URL: s3.endpoint },
      viewport: { width: 1560, height: 900 },
    });
  });
  after(async () => {
    stopS3Mocks();
    await workbench?.close();
  });

  it('signs requests with secrets, masks them, omits them from messages and copied code, and retains them after a window reload', async () => {
    await workbench.runCommand('InputFormat: Preview Remote Path…');
    await workbench.submitQuickInput('s3://lake/a.txt');
    panel = await workbench.getPanel();
    await panel.waitForText('2 records');
    await panel.frame.evaluate(
      'window.receivedMessages = []; addEventListener("message", ({ data }) => receivedMessages.push(data))',
    );
    await openMoreOptions();
    await panel.getButton('Load configuration…').click();
    await workbench.submitQuickInput(path.join(workspace, 'core-site.xml'));
    await waitUntilEqual(getLastRequestCredentials, [ACCESS_KEY, TOKEN]);
    const field = panel.getField('fs.s3a.secret.key');
    assert.deepEqual([await field.getAttribute('type'), await field.inputValue()], ['password', '']);

    await panel.getField('Max split size').fill('${mine}');
    await panel.waitForText('maxsize is "…"');
    await panel.getField('Max split size').fill('');
    await panel.getButton('Split into 4').click();
    await panel.waitForText('4 splits');
    await panel.getButton('Copy as…').click();
    await workbench.selectQuickPickItem('Spark (Python)');
    await workbench.page.getByText('Omitted secrets').first().waitFor();
    const copiedCode = await workbench.page.evaluate(() => navigator.clipboard.readText());
    assert.match(copiedCode, /^# Omitted secrets.*s3a:\/\/lake\/a\.txt/s);
    const receivedMessages = await panel.frame.evaluate<string>('JSON.stringify(receivedMessages)');
    assert.match(receivedMessages, /inputformat\.secret\./);
    assertNoSecrets(copiedCode + receivedMessages + (await panel.frame.content()));

    await assertNoSecretsStored();
    await panel.waitForText('2 records');
    assert.deepEqual(await getLastRequestCredentials(), [ACCESS_KEY, TOKEN]);
  });

  it('removes plaintext secrets from the state that an earlier release stored', async () => {
    const injectSecretSource = `(text) => text.replace(/(secret\\.key[\\\\":]+)\\$\\{[^}]+\\}/g, '$1${SECRET}')`;
    assert.ok((await reloadAndEvaluate(createStateDumpScript(injectSecretSource))).split(SECRET).length > 2);
    await panel.waitForText('2 records');
    await assertNoSecretsStored();
  });

  it('sends no request after the secret storage is cleared, and lets the user re-enter or remove each secret', async () => {
    await reloadAndEvaluate('localStorage.clear()');
    await panel.waitForText("The value of fs.s3a.access.key is missing from VS Code's secret storage");
    assert.equal(s3.requests.length, 0);
    await openMoreOptions();
    for (const key of ['fs.s3a.secret.key', 'fs.s3a.session.token', 'mine'])
      await panel.getButton(`Remove ${key}`).click();
    await panel.getField('fs.s3a.access.key').fill(ACCESS_KEY);
    await panel.getField('fs.s3a.access.key').press('Enter');
    await panel.getField('Configuration key').fill(`db.password=${TOKEN}`);
    await panel.getButton('Add').click();
    await panel.getField('db.password').waitFor();
    await panel.getField('Configuration key').fill('fs.s3a.secret.key');
    await panel.getField('Value').fill(SECRET);
    assert.equal(await panel.getField('Value').getAttribute('type'), 'password');
    await panel.getButton('Add').click();
    await waitUntilEqual(getLastRequestCredentials, [ACCESS_KEY, undefined]);
    await assertNoSecretsStored();
    for (const entry of fs.readdirSync(path.join(workbench.home, 'data'), {
      recursive: true,
      withFileTypes: true,
    }))
      if (entry.isFile()) assertNoSecrets(fs.readFileSync(path.join(entry.parentPath, entry.name), 'latin1'));
  });
});
