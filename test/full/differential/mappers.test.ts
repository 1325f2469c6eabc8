// Compares the output of `inputformat map` with that of the same job on Hadoop's LocalJobRunner.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { zipSync } from 'fflate';
import { ALL_RECORDS } from '../../../src/common/data/batch';
import {
  resolveConfiguredFormatId,
  getConfiguredMapper,
} from '../../../src/engine/registry/configured-format';
import { createEncoder } from '../../../src/features/export/encoders/create-encoder';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import { compileJava, QUIET_JVM_FLAGS, requireHadoop } from '../../support/hadoop';
import { createTempDirectory, listFiles, ROOT } from '../../support/tools';

const MAPREDUCE_LIB_PACKAGE = 'org.apache.hadoop.mapreduce.lib';
const MAPRED_PACKAGE = 'org.apache.hadoop.mapred';
const createLines = (prefix: string) =>
  Array.from({ length: 20 }, (_, n) => `${prefix}${n % 3} é ${'x'.repeat(n % 5)}y\n`).join('');

describe('Mappers compared with LocalJobRunner', () => {
  const directory = createTempDirectory({
    'a.txt': createLines('a'),
    'b.txt': createLines('b'),
    'words.txt': 'a1\n',
    'words.zip': zipSync({ 'inner.txt': Buffer.from('a2\n') }),
  });
  const [firstInputUri, secondInputUri] = ['a.txt', 'b.txt'].map((name) => `file:${directory}/${name}`);
  const createMapreduceConf = (mapperClass: string, conf = {}) => ({
    'mapreduce.job.map.class': mapperClass,
    ...conf,
  });
  const createMapredConf = (mapperClass: string, conf = {}) => ({
    'mapred.mapper.class': mapperClass,
    ...conf,
  });
  const createMultipleInputsConf = (format: string, mappers: string[]) => ({
    'mapreduce.input.multipleinputs.dir.formats': `${firstInputUri};${format},${secondInputUri};${format}`,
    'mapreduce.input.multipleinputs.dir.mappers': `${firstInputUri};${mappers[0]},${secondInputUri};${mappers[1]}`,
  });
  const textOutputKeyConf = { 'mapreduce.job.output.key.class': 'org.apache.hadoop.io.Text' };
  const sequenceFileOutputConf = {
    'mapreduce.job.outputformat.class': `${MAPREDUCE_LIB_PACKAGE}.output.SequenceFileOutputFormat`,
  };
  const validConfs: Record<string, Record<string, string>> = {
    // This job runs first, because the JVM restarts whenever cache files are added or removed.
    'cache files and archives': createMapreduceConf('MapreduceMappers$Cached', {
      'mapreduce.job.cache.files': `file:${directory}/words.txt#stop`,
      'mapreduce.job.cache.archives': `file:${directory}/words.zip#packed`,
    }),
    'setup, cleanup and counters': createMapreduceConf('MapreduceMappers$Words'),
    // The last split is the largest.
    'task ids': createMapreduceConf('MapreduceMappers$Ids', {
      'mapreduce.input.fileinputformat.split.maxsize': String(
        Math.floor(Buffer.byteLength(createLines('a')) / 3) - 1,
      ),
    }),
    'an overridden run()': createMapreduceConf('MapreduceMappers$RecordPairs'),
    MultipleInputs: createMapreduceConf(`${MAPREDUCE_LIB_PACKAGE}.input.DelegatingMapper`, {
      'mapreduce.job.inputformat.class': `${MAPREDUCE_LIB_PACKAGE}.input.DelegatingInputFormat`,
      ...createMultipleInputsConf(`${MAPREDUCE_LIB_PACKAGE}.input.TextInputFormat`, [
        'MapreduceMappers$Words',
        `${MAPREDUCE_LIB_PACKAGE}.map.InverseMapper`,
      ]),
    }),
    MultithreadedMapper: createMapreduceConf(`${MAPREDUCE_LIB_PACKAGE}.map.MultithreadedMapper`, {
      'mapreduce.mapper.multithreadedmapper.mapclass': 'MapreduceMappers$Words',
      'mapreduce.mapper.multithreadedmapper.threads': '1',
    }),
    ChainMapper: createMapreduceConf(`${MAPREDUCE_LIB_PACKAGE}.chain.ChainMapper`, { chained: 'true' }),
    'text output whose classes differ from the declared ones': createMapreduceConf(
      'MapreduceMappers$Words',
      textOutputKeyConf,
    ),
    'the old API (mapred)': createMapredConf('MapredMapper'),
    'a MapRunner': createMapredConf('MapredMapper', { 'mapred.map.runner.class': 'MapredMapper$SkipsFirst' }),
    "the old API's MultipleInputs": createMapredConf(`${MAPRED_PACKAGE}.lib.DelegatingMapper`, {
      'mapred.input.format.class': `${MAPRED_PACKAGE}.lib.DelegatingInputFormat`,
      ...createMultipleInputsConf(`${MAPRED_PACKAGE}.TextInputFormat`, [
        'MapredMapper',
        `${MAPRED_PACKAGE}.lib.InverseMapper`,
      ]),
    }),
  };
  const typeMismatchConfs: Record<string, Record<string, string>> = {
    'a map output key of the wrong class': createMapreduceConf('MapreduceMappers$Words', {
      'mapreduce.job.reduces': '1',
    }),
    'a map output value of the wrong class': createMapreduceConf('MapreduceMappers$Words', {
      'mapreduce.job.reduces': '1',
      ...textOutputKeyConf,
    }),
    'a SequenceFile output value of the wrong class': createMapreduceConf('MapreduceMappers$Words', {
      ...textOutputKeyConf,
      ...sequenceFileOutputConf,
    }),
  };
  const createShuffleConf = (keyOrValue: string, className: string) =>
    createMapreduceConf('MapreduceMappers$Words', {
      'mapreduce.job.reduces': '1',
      ...textOutputKeyConf,
      [`mapreduce.map.output.${keyOrValue}.class`]: className,
    });
  const invalidOutputClassConfs: Record<string, Record<string, string>> = {
    'a key that cannot be sorted': createShuffleConf('key', 'org.apache.hadoop.io.MapWritable'),
    'a value that cannot be serialized': createShuffleConf('value', 'java.lang.String'),
  };
  const jobs = Object.entries({ ...validConfs, ...typeMismatchConfs, ...invalidOutputClassConfs }).map(
    ([title, jobConf], index) => ({
      title,
      file: path.join(directory, `job-${index}`),
      conf: {
        'mapreduce.job.reduces': '0',
        'fs.local.block.size': '70',
        // LocalJobRunner sets this property regardless of the job's value.
        'mapreduce.job.maps': '1',
        'mapreduce.output.fileoutputformat.outputdir': path.join(directory, `job-${index}.out`),
        ...jobConf,
      },
    }),
  );
  let runtime: Runtime;
  let localRunnerLog: string;

  before(async function () {
    const hadoop = await requireHadoop(this);
    const classes = compileJava(hadoop, listFiles(path.join(ROOT, 'test/fixtures/mappers'), '.java'));
    for (const { file, conf } of jobs) {
      const localRunnerConf = {
        ...conf,
        'mapreduce.input.fileinputformat.inputdir': firstInputUri,
        'hadoop.tmp.dir': createTempDirectory(),
        'mapreduce.jobtracker.staging.root.dir': createTempDirectory(),
        'mapreduce.task.io.sort.mb': '1',
      };
      fs.writeFileSync(
        file,
        Object.entries(localRunnerConf)
          .map(([key, value]) => `${key}=${value}\n`)
          .join(''),
      );
    }
    const classpath = [classes, hadoop.classpath].join(path.delimiter);
    const options = [...QUIET_JVM_FLAGS, '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn', '-cp', classpath];
    localRunnerLog = spawnSync(hadoop.java, [...options, 'LocalJobs', ...jobs.map(({ file }) => file)], {
      cwd: createTempDirectory(),
      encoding: 'utf8',
    }).stderr;
    const runtimeOptions = {
      allowCode: true,
      timeoutSeconds: 30,
      classpath: [classes, ...hadoop.jars],
      projectDir: directory,
    };
    runtime = await createRuntime(
      { paths: [], format: 'TextInputFormat', conf: {}, jvm: true },
      runtimeOptions,
    );
  });

  after(() => runtime?.dispose());

  async function runMapperPreview(conf: Record<string, string>) {
    const format =
      conf['mapreduce.job.inputformat.class'] ??
      conf['mapred.input.format.class'] ??
      resolveConfiguredFormatId(conf);
    const plannedJob = await runtime.planJob({
      paths: [`${directory}/a.txt`],
      format: format ?? 'TextInputFormat',
      conf,
      mapper: getConfiguredMapper(conf),
    });
    const { splitCount } = plannedJob.plan;
    const parts: string[] = [];
    const counterTotals = new Map<string, bigint>();
    for (let splitIndex = 0; splitIndex < splitCount; splitIndex++) {
      const cursor = await plannedJob.openMapper(splitIndex);
      let [text, batch] = ['', await cursor.read({ mode: 'text', limit: 2 })];
      for (; ; batch = await cursor.read({ mode: 'text', limit: ALL_RECORDS })) {
        if (batch.failure) return { parts, counters: [], failure: batch.failure };
        for (const chunk of createEncoder('tsv').encode({
          ...batch.pairs!,
          split: splitIndex,
          firstRecordIndex: 0,
        }))
          text += Buffer.from(chunk).toString();
        if (batch.done) break;
      }
      await cursor.close();
      parts.push(text);
      for (const { group, name, value } of batch.counters)
        counterTotals.set(`${group} ${name}`, (counterTotals.get(`${group} ${name}`) ?? 0n) + BigInt(value));
    }
    return { parts, counters: Array.from(counterTotals, ([name, sum]) => `${name}=${sum}`) };
  }

  for (const { title, file, conf } of jobs) {
    if (title in invalidOutputClassConfs) {
      it(`fails before the first record on ${title}`, async () => {
        const { failure } = await runMapperPreview(conf);
        assert.deepEqual([fs.existsSync(`${file}.counters`), failure!.inMapper], [false, 'setup']);
        assert.ok(localRunnerLog.includes(`java.lang.${failure!.hadoop}`), failure!.message);
      });
      continue;
    }
    if (title in typeMismatchConfs) {
      it(`rejects ${title} with Hadoop's error message`, async () => {
        const { failure } = await runMapperPreview(conf);
        assert.ok(!fs.existsSync(`${file}.counters`));
        assert.match(failure!.message, /^java\.io\.IOException: (Type mismatch|wrong value class)/);
        assert.ok(localRunnerLog.includes(`${failure!.message}\n`), failure!.message);
      });
      continue;
    }
    it(`returns the same pairs and counters with ${title}`, async () => {
      assert.ok(fs.existsSync(`${file}.counters`), localRunnerLog);
      const chainConfLines =
        'chained' in conf ? fs.readFileSync(`${file}.chain`, 'utf8').trim().split('\n') : [];
      const chainConf = Object.fromEntries(chainConfLines.map((line) => line.split(' ')));
      const { parts, counters, failure } = await runMapperPreview({ ...conf, ...chainConf });
      assert.equal(failure, undefined);
      const partFiles = listFiles(`${file}.out`, '').filter((name) =>
        path.basename(name).startsWith('part-'),
      );
      assert.ok(partFiles.length > 1);
      // Hadoop numbers a job's splits by size, so the outputs are sorted before they are compared.
      assert.deepEqual(parts.sort(), partFiles.map((name) => fs.readFileSync(name, 'utf8')).sort());
      const hadoopCounters = fs.readFileSync(`${file}.counters`, 'utf8').trim().split('\n');
      const expectedCounters = hadoopCounters.filter(
        (line) => !line.startsWith('org.apache.') || / MAP_(IN|OUT)PUT_RECORDS=/.test(line),
      );
      assert.deepEqual(counters.sort(), expectedCounters.sort());
    });
  }
});
