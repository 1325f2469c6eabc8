import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { findProject } from '../../src/runtimes/jvm/builds/project';
import { findJdk } from '../../src/runtimes/jvm/jdk';
import { compileJava, type HadoopToolchain } from './hadoop';
import { CACHE, createTempDirectory, ROOT } from './tools';

export async function startCluster(hadoop: HadoopToolchain) {
  const projectDirectory = path.join(ROOT, 'test/full/cluster');
  const classpath = (await findProject(projectDirectory, await findJdk(undefined), {})).classpath.join(
    path.delimiter,
  );
  const classDirectory = compileJava({ ...hadoop, classpath }, [
    path.join(projectDirectory, 'MiniCluster.java'),
  ]);
  const home = createTempDirectory();
  // The NameNode's web server needs reflective access to java.lang.
  const args = [
    '--add-opens=java.base/java.lang=ALL-UNNAMED',
    `-Djava.io.tmpdir=${home}`,
    '-cp',
    classDirectory + path.delimiter + classpath,
    'MiniCluster',
    home,
  ];
  const child = spawn(hadoop.java, args, { cwd: home, env: { ...process.env, LC_ALL: 'C.UTF-8' } });
  let log = '';
  child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const replies = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  const readReply = async (): Promise<string> => {
    const { value, done } = await replies.next();
    if (done) throw new Error(`The MiniCluster process exited before it replied:\n${log}`);
    return /^Formatting/.test(value) ? readReply() : value;
  };
  const [rpcPort, httpPort] = (await readReply()).split(' ');
  return {
    hdfs: `hdfs://127.0.0.1:${rpcPort}`,
    webhdfs: `webhdfs://127.0.0.1:${httpPort}`,
    /** Sends a command that MiniCluster.java defines, and returns its reply. */
    sendCommand(...args: (string | number)[]) {
      child.stdin.write(`${args.join('\t')}\n`);
      return readReply();
    },
    async stop() {
      child.stdin.end();
      if (child.exitCode === null) await once(child, 'exit');
    },
  };
}

/** Returns SPARK_HOME, or the path of the pyspark package that .ci/run installs. */
export function findSpark() {
  const pysparkDirectory = path.join(CACHE, 'spark/pyspark');
  return process.env.SPARK_HOME ?? (fs.existsSync(pysparkDirectory) ? pysparkDirectory : undefined);
}
