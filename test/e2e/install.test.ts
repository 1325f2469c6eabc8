import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { requireHadoop } from '../support/hadoop';
import {
  copyExamples,
  createTempDirectory,
  findProgram,
  findVsix,
  ROOT,
  skipUnlessAvailable,
} from '../support/tools';

const environmentWithoutNpm = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('npm_')),
);
const runCommand = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe', env: environmentWithoutNpm });

/**
 * Creates a Git repository with a copy of the working tree, including uncommitted files, and returns its
 * path.
 */
function createSnapshotRepository() {
  const repository = createTempDirectory();
  for (const file of runCommand(
    ROOT,
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ).split('\0')) {
    if (file && fs.existsSync(path.join(ROOT, file)))
      fs.cpSync(path.join(ROOT, file), path.join(repository, file));
  }
  runCommand(repository, 'git', 'init', '-q');
  runCommand(repository, 'git', 'add', '-A');
  runCommand(
    repository,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.invalid',
    'commit',
    '-qm',
    'snapshot',
  );
  return repository;
}

describe('npm package installed outside the checkout', function () {
  this.timeout(600_000);
  const packageSources = {
    'npm pack': () => {
      const packDirectory = createTempDirectory();
      runCommand(ROOT, 'npm', 'pack', '--silent', '--pack-destination', packDirectory);
      return path.join(packDirectory, fs.readdirSync(packDirectory)[0]);
    },
    'a git URL': () => `git+file://${createSnapshotRepository()}`,
  };

  for (const [name, createPackageSpec] of Object.entries(packageSources)) {
    describe(`from ${name}`, () => {
      const projectDirectory = copyExamples();
      const readFirstRecord = (...args: string[]) =>
        runCommand(
          projectDirectory,
          path.join(projectDirectory, 'node_modules/.bin/inputformat'),
          'records',
          ...args,
          '--limit',
          '1',
        );
      before(function () {
        skipUnlessAvailable(
          this,
          findProgram('git') && fs.existsSync(path.join(ROOT, '.git')),
          'a git checkout',
        );
        fs.writeFileSync(path.join(projectDirectory, 'package.json'), '{}');
        runCommand(projectDirectory, 'npm', 'install', '--no-audit', '--no-fund', createPackageSpec());
      });

      it('runs built-in and TypeScript formats from the command line, including the lazily loaded modules', () => {
        fs.writeFileSync(path.join(projectDirectory, 'job.xml'), '<configuration/>');
        assert.match(
          readFirstRecord(path.join(ROOT, 'test/fixtures/inputs/lf.bz2'), '--conf', 'job.xml'),
          /^0\t/,
        );
        assert.match(
          readFirstRecord('data/phones.tsv', '--format', 'typescript/BuyPhoneInputFormat.ts'),
          /price=449.97/,
        );
      });

      it('runs a Java format from the command line', async function () {
        const { jars } = await requireHadoop(this);
        assert.match(
          readFirstRecord(
            'data/phones.tsv',
            '--format',
            'java/src/main/java/buyphone/BuyPhoneInputFormat.java',
            '--classpath',
            jars.join(path.delimiter),
          ),
          /price=449.97/,
        );
      });

      it('exports the library, with type declarations that compile the examples', () => {
        const script =
          "import { readRecords } from 'inputformat-preview'; console.log(readRecords('TextInputFormat', { files: { a: 'x\\ny' } })[1].value)";
        assert.equal(
          runCommand(projectDirectory, process.execPath, '--input-type=module', '-e', script),
          'y\n',
        );
        fs.rmSync(path.join(projectDirectory, 'typescript/inputformat-preview.d.ts'));
        assert.equal(
          runCommand(
            projectDirectory,
            process.execPath,
            require.resolve('typescript/bin/tsc'),
            '-p',
            'typescript',
            '--skipLibCheck',
            'false',
          ),
          '',
        );
      });
    });
  }
});

describe('VSIX package', () => {
  it('is under 6 MB, and contains the third-party notices and no native code', () => {
    const archive = fs.readFileSync(findVsix(), 'latin1');
    assert.ok(archive.length < 6e6);
    assert.match(archive, /extension\/dist\/THIRD-PARTY-NOTICES\.txt/);
    assert.doesNotMatch(archive, /extension\/(?:node_modules|src|test)\/|extension\/[\w/.-]+\.node\b/);
  });

  it('contains every bundle in dist except those of the command line and the library', () => {
    const archive = fs.readFileSync(findVsix(), 'latin1');
    const bundleNames = fs.readdirSync(path.join(ROOT, 'dist')).filter((name) => name.endsWith('.js'));
    assert.deepEqual(bundleNames.filter((name) => !archive.includes(`extension/dist/${name}`)).sort(), [
      'cli.js',
      'command.js',
      'library.js',
    ]);
  });
});
