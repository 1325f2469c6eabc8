// Compares the audit's verdicts on mutants of correct readers with a brute-force oracle. The oracle shares
// only the engine's file input code with the audit.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { transform } from 'sucrase';
import { InputError } from '../../../src/common/errors';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { auditJob } from '../../../src/features/audit';
import * as library from '../../../src/library';
import { JobEnvironment } from '../../../src/runtimes/builtin/files/environment';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import { compileJava, QUIET_JVM_FLAGS, requireHadoop } from '../../support/hadoop';
import { createJobForPaths, RUNTIME_OPTIONS } from '../../support/jobs';
import { createTempDirectory, listFiles } from '../../support/tools';
import { generateJavaSource, generateScriptSource, type Mutant, generateMutants } from './mutants';

const MUTANTS = generateMutants(90, Number(process.env.MUTATION_SEED ?? 1));
/** Every Nth mutant is also tested on a large input, where N is this value. */
const LARGE_INPUT_INTERVAL = Number(process.env.MUTATION_LARGE_EVERY ?? 16);
const FILLER_BYTES = 6000;

type MutantRecordsBySplit = [key: number, text: string, hidden: string][][];
/**
 * Returns the records of each split of `file` at a max split size of `splitSize`, or null if the reader
 * throws. Each split is read by a newly loaded copy of the mutant's code.
 */
type MutantSplitsReader = (
  mutant: Mutant,
  file: string,
  splitSize: number,
) => Promise<MutantRecordsBySplit | null>;

function createScriptOracle() {
  const baseClassSource = fs.readFileSync(path.join(__dirname, 'MutantReader.ts'), 'utf8');
  const directory = createTempDirectory({
    'MutantReader.ts': baseClassSource,
    ...Object.fromEntries(MUTANTS.map((mutant) => [`${mutant.name}.js`, generateScriptSource(mutant)])),
  });
  const baseClassExports = {};
  new Function(
    'exports',
    'require',
    transform(baseClassSource, { transforms: ['typescript', 'imports'] }).code,
  )(baseClassExports, () => library);
  const readSplits: MutantSplitsReader = async (mutant, file, splitSize) => {
    const evaluateModule = new Function(
      'module',
      'require',
      `${generateScriptSource(mutant)}; return new module.exports();`,
    );
    const loadFormat = () =>
      evaluateModule({}, (name) => (name.startsWith('.') ? baseClassExports : library));
    const conf = new JobEnvironment(
      createJobForPaths('/', [file], '', { [SPLIT_MAXSIZE]: splitSize }),
      {},
    ).createConfiguration();
    try {
      return loadFormat()
        .getSplits(new library.JobContext(conf))
        .map((split) => {
          const [reader, records] = [loadFormat().createRecordReader(), []];
          reader.initialize(split, new library.TaskAttemptContext(conf));
          while (reader.nextKeyValue())
            records.push([reader.getCurrentKey(), ...Object.values(reader.getCurrentValue())]);
          return records;
        });
    } catch (error) {
      assert.match(error.message, /^Step limit .* the reader does not terminate$/);
      return null;
    }
  };
  return {
    readSplits,
    getFormat: ({ name }) => path.join(directory, `${name}.js`),
    runtimeOptions: {},
    close: () => undefined,
  };
}

async function createJavaOracle(context: Mocha.Context) {
  const hadoop = await requireHadoop(context);
  const baseClassDirectory = compileJava(hadoop, listFiles(__dirname, '.java'));
  const classpath = baseClassDirectory + path.delimiter + hadoop.classpath;
  const sourceDirectory = createTempDirectory(
    Object.fromEntries(MUTANTS.map((mutant) => [`${mutant.name}.java`, generateJavaSource(mutant)])),
  );
  const classDirectory = compileJava({ ...hadoop, classpath }, listFiles(sourceDirectory, '.java'));
  const oracleProcess = spawn(
    hadoop.java,
    [...QUIET_JVM_FLAGS, '-cp', classpath, 'MutantOracle', classDirectory],
    {
      stdio: ['pipe', 'pipe', 'inherit'],
    },
  );
  const responseLines = readline.createInterface(oracleProcess.stdout)[Symbol.asyncIterator]();
  const readSplits: MutantSplitsReader = async ({ name }, file, splitSize) => {
    oracleProcess.stdin.write(`${name}\t${file}\t${splitSize}\n`);
    return JSON.parse((await responseLines.next()).value);
  };
  return {
    readSplits,
    getFormat: ({ name }) => name,
    runtimeOptions: { classpath: [classDirectory, baseClassDirectory, ...hadoop.jars] },
    close: () => oracleProcess.stdin.end(),
  };
}

/**
 * Returns whether `splits` is null or has different records than `baseline`, in any order. Keys are ignored
 * if they are a counter that restarts in each split.
 */
function hasDifferentRecords(baseline: MutantRecordsBySplit, splits: MutantRecordsBySplit | null) {
  if (!splits) return true;
  const isCounter = [...baseline, ...splits].every((records) =>
    records.every(([key], index) => key === index + records[0][0] && [0, 1].includes(records[0][0])),
  );
  const [expected, actual] = [baseline, splits].map((recordsBySplit) =>
    recordsBySplit
      .flat()
      .map((record) => JSON.stringify(record.slice(isCounter ? 1 : 0)))
      .sort()
      .join(),
  );
  return expected !== actual;
}

for (const [language, createOracle] of Object.entries({
  TypeScript: createScriptOracle,
  Java: createJavaOracle,
})) {
  describe(`auditJob on ${language} mutants`, function () {
    this.timeout(1_800_000);
    let oracle: Awaited<ReturnType<typeof createOracle>>;
    let runtime: Runtime;
    const filesByContent = new Map<string, string>();
    before(async function () {
      oracle = await createOracle(this);
      runtime = await createRuntime(createJobForPaths('/', ['input'], oracle.getFormat(MUTANTS[0])), {
        ...RUNTIME_OPTIONS,
        ...oracle.runtimeOptions,
      });
    });
    after(() => {
      runtime?.dispose();
      oracle?.close();
    });

    /**
     * Audits each of `mutants`, and asserts that there is no false negative or false positive. The oracle
     * classifies a mutant by reading its input at each size from `getSplitSizes`. Returns the numbers of
     * defective and correct mutants.
     */
    async function checkAuditVerdicts(
      mutants: Mutant[],
      getInput: (mutant: Mutant) => string,
      getSplitSizes: (mutant: Mutant) => number[],
    ) {
      const results = { defectiveCount: 0, correctCount: 0, falseNegatives: [], falsePositives: [] };
      for (const mutant of mutants) {
        const input = getInput(mutant);
        if (!filesByContent.has(input))
          filesByContent.set(
            input,
            path.join(createTempDirectory({ input: Buffer.from(input, 'latin1') }), 'input'),
          );
        const file = filesByContent.get(input)!;
        const job = createJobForPaths('/', [file], oracle.getFormat(mutant));
        const runAudit = async () => auditJob(await runtime.planJob(job));
        const baseline = await oracle.readSplits(mutant, file, input.length);
        if (!baseline) {
          await assert.rejects(runAudit, InputError);
          continue;
        }
        const { verdict, counterexample } = await runAudit();
        const hasMismatchAtSize = async (splitSize: number) =>
          hasDifferentRecords(baseline, await oracle.readSplits(mutant, file, splitSize));
        const isConfirmed =
          counterexample && (await hasMismatchAtSize(Number(counterexample.conf[SPLIT_MAXSIZE])));
        let isDefective = isConfirmed;
        for (const splitSize of getSplitSizes(mutant)) isDefective ||= await hasMismatchAtSize(splitSize);
        results[isDefective ? 'defectiveCount' : 'correctCount']++;
        if (isDefective && verdict !== 'inconsistent') results.falseNegatives.push(mutant.code);
        if (counterexample && !isConfirmed) results.falsePositives.push(mutant.code);
        if (mutant.mutationCount === 0) assert.equal(verdict, 'consistent', mutant.code);
      }
      console.log(`      ${results.defectiveCount} defective, ${results.correctCount} correct`);
      assert.deepEqual([results.falseNegatives, results.falsePositives], [[], []]);
      return results;
    }

    const createRange = (count: number, start = 1) =>
      Array.from({ length: count }, (_, index) => start + index);

    it('reports no false negative or false positive compared with reading at every split size', async () => {
      const { defectiveCount, correctCount } = await checkAuditVerdicts(
        MUTANTS,
        ({ input }) => input,
        ({ input }) => createRange(input.length - 1),
      );
      assert.ok(defectiveCount >= 200 && correctCount >= 50);
    });

    it('reports no false negative or false positive when the significant records are surrounded by filler records', async () => {
      const createFiller = ({ filler }: Mutant) => filler.repeat(Math.ceil(FILLER_BYTES / filler.length));
      const { defectiveCount } = await checkAuditVerdicts(
        MUTANTS.filter((_, index) => index % LARGE_INPUT_INTERVAL === 0),
        (mutant) =>
          createFiller(mutant) + mutant.input.replace(/(?<=\n[^]*[^}\n])$/, '\n') + createFiller(mutant),
        (mutant) => [61, 997, ...createRange(mutant.input.length + 30, createFiller(mutant).length - 10)],
      );
      assert.ok(defectiveCount >= 150 / LARGE_INPUT_INTERVAL);
    });
  });
}
