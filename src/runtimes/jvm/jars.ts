// Builds the small jars that launch the bridge. Their manifests keep the class path off the command line,
// whose length Windows limits, and where Java loses any character outside the system code page.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { unzipSync, zipSync } from 'fflate';
import { getBundledPath } from '../../platform/bundle';
import { createTemporaryDirectory } from '../../platform/cleanup';
import { getCachePath, listPaths, writeFileAtomically } from './tools';

/** A manifest line is limited to 72 bytes. */
const MANIFEST_LINE_CHUNK = /.{1,70}/g;
const AGENT_JAR_NAME = 'inputformat-agent.jar';
const AGENT_CLASS = 'inputformat.instrument.InstrumentationAgent';
/** The packages that JDK classes call, and that must therefore be on the bootstrap class path. */
const AGENT_ENTRY = /^inputformat\/(?:instrument|sandbox)\//;

type JarEntry = [name: string, bytes: Uint8Array];

export const getAsmJar = (): string => getBundledPath('bridge/asm.jar');

function readJarEntries(directory: string): JarEntry[] {
  return listPaths(directory, true)
    .filter((file) => fs.statSync(file).isFile())
    .map((file) => [path.relative(directory, file).replaceAll('\\', '/'), fs.readFileSync(file)]);
}

function writeJar(jar: string, attributes: string[], entries: JarEntry[]): void {
  const lines = ['Manifest-Version: 1.0', ...attributes].map((line) =>
    line.match(MANIFEST_LINE_CHUNK)!.join('\r\n '),
  );
  const manifest = Buffer.from(`${lines.join('\r\n')}\r\n\r\n`);
  writeFileAtomically(
    jar,
    zipSync({ 'META-INF/MANIFEST.MF': manifest, ...Object.fromEntries(entries) }, { level: 0 }),
  );
}

/**
 * Returns a jar whose manifest `Class-Path` lists `dependencies`. If `classDirectory` is set, the jar also
 * contains the bridge's classes, except the agent's.
 */
export function createLaunchJar(classDirectory: string | undefined, dependencies: string[]): string {
  const jar = `${getCachePath('launch', classDirectory ?? '', ...dependencies)}.jar`;
  if (fs.existsSync(jar)) return jar;
  writeJar(
    jar,
    [`Class-Path: ${dependencies.map((dependency) => pathToFileURL(dependency).href).join(' ')}`],
    (classDirectory ? readJarEntries(classDirectory) : []).filter(([name]) => !AGENT_ENTRY.test(name)),
  );
  return jar;
}

/**
 * Returns a jar of all the bridge's classes, with `agentJar` nested inside for SparkSandbox.java to attach.
 * Passing `agentJar` in `spark.jars` would replace the site's value of that property.
 */
export function createSparkApplicationJar(classDirectory: string, agentJar: string): string {
  const jar = `${getCachePath('spark', classDirectory)}.jar`;
  if (!fs.existsSync(jar))
    writeJar(jar, [], [...readJarEntries(classDirectory), [AGENT_JAR_NAME, fs.readFileSync(agentJar)]]);
  return jar;
}

/**
 * On Windows, Java cannot load an agent or accept an argument whose path has characters outside the system
 * code page. If any path in `jars` is not ASCII, the jars are copied to ProgramData for one run.
 */
export function copyToAsciiPaths(jars: string[]): { jars: string[]; cleanUp?: () => void } {
  if (process.platform !== 'win32' || !jars.some((jar) => /[^ -~]/.test(jar))) return { jars };
  const directory = createTemporaryDirectory(process.env.ProgramData);
  const copies = jars.map((jar) => path.join(directory.path, path.basename(jar)));
  jars.forEach((jar, index) => fs.copyFileSync(jar, copies[index], fs.constants.COPYFILE_EXCL));
  return { jars: copies, cleanUp: () => directory.remove() };
}

/** Returns the Java agent: the sandbox's classes from `classDirectory`, and ASM. */
export function createAgentJar(classDirectory: string): string {
  const jar = path.join(getCachePath('agent', classDirectory), AGENT_JAR_NAME);
  if (fs.existsSync(jar)) return jar;
  writeJar(
    jar,
    [
      `Premain-Class: ${AGENT_CLASS}`,
      `Agent-Class: ${AGENT_CLASS}`,
      `Boot-Class-Path: ${AGENT_JAR_NAME}`,
      'Can-Retransform-Classes: true',
    ],
    [
      ...readJarEntries(classDirectory).filter(([name]) => AGENT_ENTRY.test(name)),
      ...Object.entries(unzipSync(fs.readFileSync(getAsmJar()))),
    ],
  );
  return jar;
}
