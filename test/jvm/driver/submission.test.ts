import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { zipSync } from 'fflate';
import { toFailure } from '../../../src/common/errors';
import { getCompileErrors } from '../../../src/common/failure';
import { canSubmitMoreJobs } from '../../../src/runtimes/jvm/driver/chain';
import { compileJava, type HadoopToolchain, requireHadoop } from '../../support/hadoop';
import { readAllRecords, runCli, withRuntime } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';
import { startMockWebHdfs, stopServers } from '../../support/webhdfs';
import {
  runProjectDriver,
  generateJavaSource,
  generateMainClass,
  createProject,
  generateSubmissionCode,
} from './support';

const SEPARATOR_KEY = 'mapreduce.input.keyvaluelinerecordreader.key.value.separator';
const getFindingIds = ({ findings }) => findings.map(({ id }) => id);
const captureFailure = (submissionPromise: Promise<unknown>) =>
  submissionPromise.then(
    () => assert.fail('Expected the driver to fail, but it submitted a job.'),
    toFailure,
  );

describe('Driver execution', () => {
  let hadoop: HadoopToolchain;
  before(async function () {
    hadoop = await requireHadoop(this);
  });
  after(stopServers);

  it('stops the driver at job submission, without connecting to the ResourceManager', async () => {
    const resourceManager = await startMockWebHdfs();
    let connectionCount = 0;
    resourceManager.server.on('connection', () => connectionCount++);
    const directory = createProject(
      generateMainClass(
        `Configuration conf = new Configuration();
        conf.set("mapreduce.framework.name", "yarn");
        conf.set("yarn.resourcemanager.address", args[0]);
        conf.set("key.value.separator.in.input.line", conf.get("site.separator"));
        conf.setInt("site.control", conf.get("site.control").charAt(0));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> new File("hooked").mkdir()));
        Job job = Job.getInstance(conf, "prices");
        job.setJarByClass(Main.class);
        job.setInputFormatClass(KeyValueTextInputFormat.class);
        job.setMapperClass(Prices.class);
        job.setOutputValueClass(IntWritable.class);
        job.setNumReduceTasks(3);
        FileInputFormat.addInputPath(job, new Path("in"));
        FileOutputFormat.setOutputPath(job, new Path("out"));
        System.out.println("starting");
        try { job.waitForCompletion(true); } finally { new File("finally").mkdir(); }`,
        'mapreduce',
        'public static class Prices extends Mapper<Text, Text, Text, IntWritable> {}',
      ),
      { 'out/part-r-00000': '' },
    );
    const submission = await runProjectDriver(directory, [resourceManager.host], {
      'site.separator': ',',
      'site.control': '\x01',
    });
    const sourcePath = path.join(directory, 'src/demo/Main.java');
    const { conf, ...job } = submission.job;
    assert.deepEqual(job, {
      paths: [`${directory}/in`],
      format: 'KeyValueTextInputFormat',
      mapper: 'demo.Main$Prices',
      project: sourcePath,
    });
    assert.deepEqual(conf, {
      'mapred.mapper.new-api': 'true',
      'mapred.reducer.new-api': 'true',
      'mapreduce.framework.name': 'yarn',
      [SEPARATOR_KEY]: ',',
      'mapreduce.job.inputformat.class': 'org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat',
      'mapreduce.job.name': 'prices',
      'mapreduce.job.output.value.class': 'org.apache.hadoop.io.IntWritable',
      'mapreduce.job.reduces': '3',
      'mapreduce.output.fileoutputformat.outputdir': `file:${directory}/out`,
      'site.control': '1',
      'site.separator': ',',
      'yarn.resourcemanager.address': resourceManager.host,
    });
    assert.deepEqual(
      [
        submission.javaClass,
        submission.jobName,
        submission.output,
        submission.sources,
        getFindingIds(submission),
      ],
      ['demo.Main', 'prices', 'starting\n', [sourcePath], ['output-exists']],
    );
    assert.deepEqual([connectionCount, fs.readdirSync(directory)], [0, ['in', 'out', 'src']]);
    const jobWithoutMapper = { ...submission.job, mapper: undefined };
    const { records } = await withRuntime(jobWithoutMapper, (runtime) =>
      readAllRecords(runtime, jobWithoutMapper),
    );
    assert.deepEqual(
      records.map(({ key, value }) => key + value),
      ['a1', 'b2'],
    );
  });

  it('supports the old API, a cluster status query and the first job of a chain', async () => {
    const directory = createProject(
      generateMainClass(
        `for (int round = 0; round < 2; round++) {
          JobConf conf = new JobConf(Main.class);
          conf.setNumReduceTasks(1 + new JobClient(conf).getClusterStatus().getMaxReduceTasks());
          conf.setMapperClass(IdentityMapper.class);
          FileInputFormat.setInputPaths(conf, round == 0 ? "in/*.txt" : "out");
          JobClient.runJob(conf);
        }`,
        'mapred',
      ),
    );
    const submission = await runProjectDriver(directory);
    const { paths, format, mapper } = submission.job;
    assert.deepEqual(
      [paths, format, mapper],
      [[`${directory}/in/*.txt`], 'org.apache.hadoop.mapred.TextInputFormat', undefined],
    );
    assert.deepEqual(getFindingIds(submission), ['output-invalid', 'first-job']);
  });

  it('supports a Tool without a main method that uses generic options, JobControl and MultipleInputs', async () => {
    const directory = createProject(
      generateJavaSource(`public class Main extends Configured implements Tool {
        public int run(String[] args) throws Exception {
          Job job = Job.getInstance(getConf());
          MultipleInputs.addInputPath(job, new Path(args[0]), TextInputFormat.class);
          MultipleInputs.addInputPath(job, new Path(args[1]), KeyValueTextInputFormat.class);
          job.addCacheFile(new URI("more.txt#more"));
          FileOutputFormat.setOutputPath(job, new Path("out"));
          JobControl control = new JobControl("all");
          control.addJob(new ControlledJob(job, null));
          new Thread(control).start();
          return 0;
        }
      }`),
      {
        'more.txt': 'c;3\n',
        'custom.xml':
          '<configuration><property><name>from.xml</name><value>1</value></property></configuration>',
      },
    );
    const submission = await runProjectDriver(directory, [
      '-D',
      `${SEPARATOR_KEY}=;`,
      '-conf',
      'custom.xml',
      '-files',
      'in/a.txt',
      'in',
      'more.txt',
    ]);
    const { job } = submission;
    assert.deepEqual([job.paths, job.conf['from.xml'], getFindingIds(submission)], [[], '1', ['first-job']]);
    assert.deepEqual(
      job.conf['mapreduce.job.cache.files'].split(',').map((uri) => uri.replace(/^file:\/+/, '/')),
      [`${directory}/more.txt#more`, `${directory}/in/a.txt`],
    );
    const { records, failure, findings } = await withRuntime(job, (runtime) => readAllRecords(runtime, job));
    assert.deepEqual([failure, findings.filter(({ id }) => id === 'setting-ignored')], [undefined, []]);
    assert.deepEqual(records.map(({ key, value }) => `${key} ${value}`).sort(), ['0 a,1', '4 b,2', 'c 3']);
  });

  it('supports a path filter, an empty property value and a side file that the driver writes', () => {
    const directory = createProject(
      generateMainClass(
        `Configuration conf = new Configuration();
        conf.setClass("mapreduce.input.pathFilter.class", NoB.class, org.apache.hadoop.fs.PathFilter.class);
        conf.set("textinputformat.record.delimiter", "");
        conf.set("centroids", "side.txt");
        FileSystem.get(conf).create(new Path("side.txt")).close();
        ${generateSubmissionCode('conf')}`,
        'mapreduce',
        `public static class NoB implements org.apache.hadoop.fs.PathFilter {
          public boolean accept(Path path) { return !path.getName().equals("b.txt"); }
        }`,
      ),
      { 'in/b.txt': 'filtered\n' },
    );
    const driverPath = fs.globSync('**/Main.java', { cwd: directory })[0];
    const classpathFlags = hadoop.jars.flatMap((jar) => ['--classpath', jar]);
    const { status, stdout, stderr } = runCli(['records', '--driver', driverPath, ...classpathFlags], {
      cwd: directory,
    });
    assert.deepEqual([status, stdout], [0, '0\ta,1\n4\tb,2\n']);
    assert.match(stderr, /^redirected: create side\.txt$/m);
  });

  it('applies -D over the properties of a resource that the driver adds', () => {
    const formatPropertyXml = (name: string, value: string) =>
      `<property><name>${name}</name><value>${value}</value></property>`;
    const cwd = createProject(
      generateMainClass(`Configuration conf = new Configuration();
        conf.addResource(new Path("app.xml"));
        System.out.println(conf.get("mapreduce.job.reduces"));
        ${generateSubmissionCode('conf', 'conf.get("app.input")')}`),
      {
        'app.xml': `<configuration>${formatPropertyXml('app.input', 'production.txt')}${formatPropertyXml('mapred.reduce.tasks', '9')}</configuration>`,
        'production.txt': 'production\n',
        'sample.txt': 'sample\n',
      },
    );
    const overrides = ['-D', 'app.input=sample.txt', '-D', 'mapreduce.job.reduces=2'];
    const { stdout, stderr } = runCli(['records', '--driver', 'src/demo/Main.java', ...overrides], { cwd });
    assert.deepEqual([stdout, stderr.split('\n')[0]], ['0\tsample\n', '2']);
  });

  it('determines from the source code whether the driver can submit more than one job', () => {
    const canSourceSubmitMoreJobs = (code: string, ...calls: string[]) => {
      const file = path.join(createTempDirectory({ 'A.java': code }), 'A.java');
      const lines = code.split('\n');
      const findMarkedLine = (index: number) => 1 + lines.findIndex((line) => line.endsWith(`//${index}`));
      return canSubmitMoreJobs(
        calls.map((call, index) => ({ path: file, line: findMarkedLine(index), text: `A.${call}` })),
      );
    };
    const stepSource = 'void step() {\n for (;;) { add("for"); }\n job.waitForCompletion(true); //0\n}\n';
    assert.equal(
      canSourceSubmitMoreJobs(
        `${stepSource}// job.submit();\nvoid main() {\n step(); //1\n}`,
        'step',
        'main',
      ),
      false,
    );
    assert.equal(
      canSourceSubmitMoreJobs(`${stepSource}void main() {\n step(); //1\n step();\n}`, 'step', 'main'),
      true,
    );
    assert.equal(
      canSourceSubmitMoreJobs(`${stepSource}void main() {\n for (;;)\n step(); //1\n}`, 'step', 'main'),
      true,
    );
    assert.equal(
      canSourceSubmitMoreJobs(
        `${stepSource}void main() {\n step(); //1\n other.submit();\n}`,
        'step',
        'main',
      ),
      true,
    );
    const toolSource = 'int run() {\n job.submit(); //0\n}\nvoid main() {\n ToolRunner.run(tool); //1\n';
    assert.equal(canSourceSubmitMoreJobs(`${toolSource}}`, 'run', 'main'), false);
    assert.equal(canSourceSubmitMoreJobs(`${toolSource} ToolRunner.run(next);\n}`, 'run', 'main'), true);
  });

  it('reports the redacted output and the source line of a driver that submits no job', async () => {
    const directory = createProject(
      generateMainClass(`if (args.length == 0) { System.err.println("Usage: Main IN OUT"); System.exit(2); }
        if (args[0].equals("hang")) Thread.sleep(1000000);
        if (args[0].equals("return")) return;
        new Configuration().set("db.password", "hunter" + 22222);
        System.out.println("hunter22222 " + args[1]);
        throw new IOException("hunter22222 is rejected");`),
    );
    const summarizeFailure = async (args: string[], timeoutSeconds = 10) => {
      const { message, frames } = await captureFailure(
        runProjectDriver(directory, args, {}, { timeoutSeconds }),
      );
      return [message, frames?.[0]?.line];
    };
    assert.deepEqual(await summarizeFailure([]), [
      'The driver called System.exit without submitting a job.\nDriver output:\n  Usage: Main IN OUT',
      3,
    ]);
    assert.deepEqual(await summarizeFailure(['return']), [
      'The driver returned without submitting a job.',
      undefined,
    ]);
    assert.deepEqual(await summarizeFailure(['throw', '-Dapi.key=abcdefghij']), [
      'The driver failed before it submitted a job: java.io.IOException: … is rejected\nDriver output:\n  … -Dapi.key=…',
      8,
    ]);
    assert.equal(
      (await summarizeFailure(['hang'], 0.5))[0],
      'The driver timed out after 2.5 s without submitting a job.',
    );
  });

  it('rejects a driver that does not compile, has no main method or is untrusted', async () => {
    const compileFailure = await captureFailure(
      runProjectDriver(createProject(generateMainClass('int x = "";'))),
    );
    assert.deepEqual(
      [compileFailure.message, getCompileErrors(compileFailure)?.[0].line],
      ['The driver failed to compile.', 3],
    );
    const directory = createProject('package demo; class Main {}');
    assert.match(
      (await captureFailure(runProjectDriver(directory))).message,
      /Main\.java has no main method, and is not a Tool/,
    );
    assert.equal(
      (await captureFailure(runProjectDriver(directory, [], {}, { allowCode: false }))).action,
      'trust',
    );
  });

  it("passes the driver's Mapper, cache files and -libjars to the map command", () => {
    const libraryDirectory = createTempDirectory({
      'Upper.java': 'public class Upper { public String toString() { return "from the jar"; } }',
    });
    const jar = zipSync({
      'Upper.class': fs.readFileSync(
        path.join(compileJava(hadoop, [`${libraryDirectory}/Upper.java`]), 'Upper.class'),
      ),
    });
    fs.writeFileSync(path.join(libraryDirectory, 'upper.jar'), jar);
    const cwd = createProject(
      generateJavaSource(`public class Main {
        public static void main(String[] args) throws Exception {
          Configuration conf = new Configuration();
          args = new GenericOptionsParser(conf, args).getRemainingArgs();
          ${generateSubmissionCode('conf', 'args[0]').replace('job.wait', 'job.setMapperClass(Tags.class); job.wait')}
        }
      }
      class Tags extends Mapper<LongWritable, Text, LongWritable, Text> {
        protected void map(LongWritable key, Text value, Context context) throws IOException, InterruptedException {
          Object instance = ReflectionUtils.newInstance(context.getConfiguration().getClassByNameOrNull("Upper"), null);
          context.write(key, new Text(new Scanner(new File("tag")).next() + " " + instance));
        }
      }`),
      { 'side/tag.txt': 'cached' },
    );
    const args = ['-files', 'side/tag.txt#tag', '-libjars', `${libraryDirectory}/upper.jar`, 'in'];
    const { stdout, stderr } = runCli(['map', '--driver', 'src/demo/Main.java', '--', ...args], { cwd });
    assert.equal(stdout, '0\tcached from the jar\n4\tcached from the jar\n', stderr);
  });

  it('passes the submitted job to the command line, with -D and --format as overrides', () => {
    const cwd = createProject(
      generateMainClass(`Configuration conf = new Configuration();
        conf.set("fs.default.name", "absent://cluster");
        conf.set("${SEPARATOR_KEY}", ";");
        FileSystem.get(conf).delete(new Path("out"), true);
        ${generateSubmissionCode('conf', 'args[1]')}`),
      { 'out/existing': '' },
    );
    const options = [
      '-D',
      'fs.defaultFS=file:///',
      '-D',
      `${SEPARATOR_KEY}=,`,
      '--format',
      'KeyValueTextInputFormat',
    ];
    const { status, stdout, stderr } = runCli(
      ['records', '--driver', 'src/demo/Main.java', ...options, '--', '--help', 'in'],
      { cwd },
    );
    assert.deepEqual(
      [status, stdout, stderr],
      [0, 'a\t1\nb\t2\n', 'redirected: delete out (descendant entries: 1)\n'],
    );
    assert.match(
      runCli(['count', '--driver', 'demo.Main', 'in'], { cwd }).stderr,
      /Put the driver's arguments after --/,
    );
  });
});
