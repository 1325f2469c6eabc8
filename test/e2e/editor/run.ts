import fs from 'node:fs';
import Mocha from 'mocha';

/** The entry point of the test suite, which VS Code calls in the extension host. */
export async function run() {
  const mocha = new Mocha({ timeout: 90_000, slow: 10_000, grep: process.env.EDITOR_GREP });
  mocha.suite.emit('pre-require', globalThis, 'suite', mocha);
  await import('./previews');
  await import('./detection');
  await import('./exports');
  await import('./readers');
  const runner = await new Promise<Mocha.Runner>((resolve) => {
    const activeRunner = mocha.run(() => resolve(activeRunner));
  });
  fs.writeFileSync(process.env.SUITE_RESULT!, JSON.stringify(runner.stats));
  if (runner.failures > 0) throw new Error(`${runner.failures} tests failed`);
}
