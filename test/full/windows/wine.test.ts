// Runs suites in the Windows builds of Node and the JDK, under Wine.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { fetchJars } from '../../../src/runtimes/jvm/classpath/maven-central';
import { H2_ARTIFACT, requireHadoop } from '../../support/hadoop';
import { CACHE, createTempDirectory, findProgram, ROOT, skipUnlessAvailable } from '../../support/tools';

const SUITES = [
  'full/windows/java-readers',
  'unit/cli/cli.test',
  'jvm/cli/hadoop-parity.test',
  'unit/cli/export.test',
  'jvm/runtimes/contract.test',
  'jvm/runtimes/failure-hints.test',
  'unit/runtimes/script/scripts.test',
];
const WINDOWS_TOOLS_DIRECTORY = path.join(CACHE, 'windows');
const toWinePath = (file: string) => `Z:${file.replaceAll('/', '\\')}`;

describe('Windows suites under Wine', function () {
  this.timeout(1_200_000);
  const homeDirectory = createTempDirectory();
  const env = {
    HOME: homeDirectory,
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    WINEPREFIX: path.join(homeDirectory, 'prefix'),
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree,mshtml=',
    JAVA_HOME: toWinePath(path.join(WINDOWS_TOOLS_DIRECTORY, 'Library/lib/jvm')),
    JAVA_TOOL_OPTIONS: process.env.JAVA_TOOL_OPTIONS,
    REQUIRE_ALL_TOOLS: '1',
  };
  /**
   * Runs `program` with the Wine environment, and returns its exit status and output. The output goes through
   * a file, because a Windows program cannot write to a Unix pipe.
   */
  const runWineCommand = (program: string, ...args: string[]) => {
    const logFile = path.join(homeDirectory, 'log');
    const logDescriptor = fs.openSync(logFile, 'w');
    // Disables address space randomization, which occasionally maps the heap on a page that Wine needs and
    // prevents the process from starting.
    const { status } = spawnSync('setarch', ['--addr-no-randomize', program, ...args], {
      env,
      cwd: ROOT,
      stdio: ['ignore', logDescriptor, logDescriptor],
      timeout: 900_000,
    });
    fs.closeSync(logDescriptor);
    return { status, output: fs.readFileSync(logFile, 'utf8').replace(/^wine: .*volume label.*\n/gm, '') };
  };

  before(async function () {
    skipUnlessAvailable(
      this,
      findProgram('wine') && fs.existsSync(WINDOWS_TOOLS_DIRECTORY),
      'Wine, and the Windows tools that .ci/run installs',
    );
    await requireHadoop(this);
    await fetchJars([H2_ARTIFACT]);
    runWineCommand('wineboot', '-i');
    runWineCommand('wine', 'winecfg', '-v', 'win10');
    // Creating the prefix starts Wine's services twice. Stop wineserver, so that the suites get a new server
    // with one set of services.
    runWineCommand('wineserver', '-k');
    runWineCommand('wineserver', '-w');
    fs.mkdirSync(path.join(env.WINEPREFIX, 'dosdevices/unc/server'), { recursive: true });
    fs.symlinkSync(createTempDirectory(), path.join(env.WINEPREFIX, 'dosdevices/unc/server/share'));
  });
  after(() => runWineCommand('wineserver', '-k'));

  for (const suite of SUITES) {
    it(`passes ${suite}`, () => {
      // The bundle must be as deep below the project root as test/support, whose helpers compute the root
      // from their directory.
      const bundle = path.join(ROOT, 'build/windows', `${path.basename(suite)}.js`);
      buildSync({
        entryPoints: [path.join(ROOT, 'test', `${suite}.ts`)],
        outfile: bundle,
        bundle: true,
        platform: 'node',
        // The version of Node for Windows that .ci/run installs.
        target: 'node22',
        external: ['*.wasm'],
        mainFields: ['module', 'main'],
      });
      const mochaArgs = [
        'node_modules/mocha/bin/mocha.js',
        '--no-config',
        '--timeout',
        '120000',
        '--exit',
        '--forbid-pending',
      ];
      const { status, output } = runWineCommand(
        'wine',
        path.join(WINDOWS_TOOLS_DIRECTORY, 'node.exe'),
        ...mochaArgs,
        path.relative(ROOT, bundle),
      );
      console.log(output.trim().replace(/^/gm, '      '));
      assert.deepEqual([status, / [1-9]\d* passing/.test(output)], [0, true]);
    });
  }
});
