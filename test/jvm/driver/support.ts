import path from 'node:path';
import type { FileOperation } from '../../../src/common/data/file-operations';
import type { Conf, RuntimeOptions } from '../../../src/common/data/job';
import { runDriver } from '../../../src/runtimes/jvm/driver';
import { RUNTIME_OPTIONS } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

const COMMON_PACKAGES = [
  'java.io',
  'java.net',
  'java.util',
  ...['conf', 'fs', 'io', 'util'].map((name) => `org.apache.hadoop.${name}`),
];
const PACKAGES_BY_API = {
  mapreduce: ['mapreduce', 'mapreduce.lib.input', 'mapreduce.lib.output', 'mapreduce.lib.jobcontrol'],
  mapred: ['mapred', 'mapred.lib'],
};

/**
 * Returns a Java source file in the package `demo`. The package declaration and imports occupy line 1, and
 * `body` starts on line 2.
 */
export function generateJavaSource(body: string, api: keyof typeof PACKAGES_BY_API = 'mapreduce') {
  const packages = [...COMMON_PACKAGES, ...PACKAGES_BY_API[api].map((name) => `org.apache.hadoop.${name}`)];
  return `package demo; ${packages.map((name) => `import ${name}.*;`).join(' ')} import org.apache.hadoop.fs.FileSystem;\n${body}`;
}

/** Returns the source of a `Main` class whose `main` method contains `statements`, starting on line 3. */
export const generateMainClass = (statements: string, api?: keyof typeof PACKAGES_BY_API, members = '') =>
  generateJavaSource(
    `public class Main { public static void main(String[] args) throws Exception {\n${statements}\n}\n${members} }`,
    api,
  );

export const generateSubmissionCode = (confExpression = 'new Configuration()', inputExpression = '"in"') => `
  Job job = Job.getInstance(${confExpression});
  FileInputFormat.addInputPath(job, new Path(${inputExpression}));
  FileOutputFormat.setOutputPath(job, new Path("out"));
  job.waitForCompletion(true);`;

export const createProject = (source: string, files: Record<string, string> = {}) =>
  createTempDirectory({ 'src/demo/Main.java': source, 'in/a.txt': 'a,1\nb,2\n', ...files });

/** Runs the driver in `projectDirectory`, and returns its submission and the reported file operations. */
export async function runProjectDriver(
  projectDirectory: string,
  args: string[] = [],
  conf: Conf = {},
  runtimeOptions: Partial<RuntimeOptions> = {},
) {
  const operations: FileOperation[] = [];
  const submission = await runDriver(
    { program: path.join(projectDirectory, 'src/demo/Main.java'), args },
    conf,
    { ...RUNTIME_OPTIONS, projectDir: projectDirectory, ...runtimeOptions },
    { onFileOperations: (reportedOperations) => operations.push(...reportedOperations) },
    createTempDirectory(),
  );
  return { ...submission, operations };
}
