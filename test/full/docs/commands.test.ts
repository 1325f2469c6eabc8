// Runs the `inputformat` commands of the README and the manual. docs/contributing.md describes the directives.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { requireHadoop } from '../../support/hadoop';
import { startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { getCredentialsEnvironment } from '../../support/s3';
import { createSparkSetup } from '../../support/spark';
import {
  CLI,
  copyExamples,
  createTempDirectory,
  findProgram,
  ROOT,
  skipUnlessAvailable,
} from '../../support/tools';

const CODE_BLOCK = /^(?:<!-- (\w+): (.*) -->\n+)?```(\w+)\n([^]*?)^```$/gm;
const COMMAND = /^(?:\$ )?(inputformat .*)\n/gm;

function parseCodeBlocks(page: string) {
  const blocks = fs.readFileSync(path.join(ROOT, page), 'utf8').matchAll(CODE_BLOCK);
  return Array.from(blocks, ([, directive, argument, language, code]) => ({
    directive,
    argument,
    language,
    code,
    commands: Array.from(code.matchAll(COMMAND), ([, command]) => command),
  }));
}

/** Runs a shell command on a pseudo-terminal, and returns its exit status and the text left on the screen. */
function runOnTerminal(command: string, cwd: string, env: NodeJS.ProcessEnv) {
  return new Promise<{ status: unknown; output: string }>((resolve) =>
    execFile('script', ['-qec', command, '/dev/null'], { cwd, env }, (error, stdout) => {
      // A carriage return within a line erases the progress indicator before it.
      const lines = stdout.split('\r\n').map((line) => stripVTControlCharacters(line.split('\r').at(-1)!));
      resolve({ status: error?.code ?? 0, output: lines.map((line) => line.trimEnd()).join('\n') });
    }),
  );
}

describe("The manual's commands", () => {
  let env: NodeJS.ProcessEnv;
  let sparkEnv: NodeJS.ProcessEnv;

  before(async function () {
    await requireHadoop(this);
    const spark = createSparkSetup();
    skipUnlessAvailable(
      this,
      spark && process.platform === 'linux' && findProgram('script'),
      'Linux, script and Spark',
    );
    const binDirectory = createTempDirectory();
    fs.symlinkSync(CLI, path.join(binDirectory, 'inputformat'));
    const { endpoint } = await startMockS3({ 'events/part-0': 'a\nb\n', 'events/part-1': 'c\n' });
    const PATH = binDirectory + path.delimiter + process.env.PATH;
    // The JVM prints a notice if JAVA_TOOL_OPTIONS is set.
    env = {
      ...process.env,
      ...getCredentialsEnvironment(endpoint),
      PATH,
      SPARK_HOME: undefined,
      JAVA_TOOL_OPTIONS: undefined,
    };
    sparkEnv = { ...spark!.options.env, PATH };
  });
  after(stopS3Mocks);

  for (const page of ['README.md', ...fs.globSync('docs/**/*.md', { cwd: ROOT }).sort()]) {
    const blocks = parseCodeBlocks(page);
    if (blocks.every(({ commands }) => commands.length === 0)) continue;

    it(`in ${page} have the documented status and output`, async () => {
      const cwd = path.dirname(copyExamples());
      for (const { directive, argument, language, code, commands } of blocks) {
        if (directive === 'file') fs.writeFileSync(path.join(cwd, argument), code);
        if (directive === 'edit') {
          const [, name, oldText] = /(\S+) (.*)/.exec(argument)!;
          const file = path.join(cwd, name);
          fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(oldText, code.trim()));
        }
        for (const command of commands) {
          const { status, output } = await runOnTerminal(
            command,
            cwd,
            command.includes('--spark ') ? sparkEnv : env,
          );
          assert.equal(status, directive === 'status' ? Number(argument) : 0, `${command}\n${output}`);
          if (language === 'console') assert.equal(`$ ${command}\n${output}`, code);
        }
      }
    }).timeout(600_000);
  }
});
