import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import pLimit from 'p-limit';
import { InputError, toFailure } from '../../../common/errors';
import { getSuccessBody, sendHttpGet } from '../../../storage/remote/http';
import { getCachePath, writeFileAtomically } from '../tools';
import { supportsJavaVersion } from './hadoop-jars';

const MAVEN_CENTRAL_URL = 'https://repo.maven.apache.org/maven2';
/** The idle timeout is long, because a mirror may send no data while it downloads the jar from upstream. */
const IDLE_TIMEOUT_MS = 120_000;
const MAX_CONCURRENT_DOWNLOADS = 8;

/** `group:name:version`, and the jar's SHA-256 if this project pins the artifact. */
export type MavenArtifact = readonly [coordinates: string, sha256?: string];

export const COMMONS_LOGGING: MavenArtifact = [
  'commons-logging:commons-logging:1.4.0',
  'd175dbd751dd782a63bde28c7a039520e971f25e84b79c19b8435edc3603e0dc',
];

/** Libraries that are downloaded with Hadoop's client jars. All of them run on Java 8. */
const SUPPORT_ARTIFACTS: MavenArtifact[] = [
  ['org.slf4j:slf4j-api:2.0.20', '7e1446499b359675d8aabe6af2de86b85e72ae8a2a932c0b40d0e5ba57097439'],
  ['org.slf4j:slf4j-simple:2.0.20', '8e701404786a4f87219d39d4853c86dfe4e86ae99376a39749df6c08e75022e0'],
  COMMONS_LOGGING,
  [
    'org.xerial.snappy:snappy-java:1.1.10.12',
    '1c03ce77b3f2e926c25a952612e372404d80bc88c6c8052bede964804fabd732',
  ],
  ['at.yawk.lz4:lz4-java:1.14.1', '02d1ceb848d510fce228f66febee3254978df7d70d53da472a98eb3b5cf9caaf'],
];

const CLIENT_JAR_SHA256 = {
  '3.5.0': {
    api: 'cc59446ec9ebaceae56fdb8d8c21477766dc5d426325642151c796bec5c4e6b7',
    runtime: 'b7db3e60c5df1cd37c2995b3e0142e57487260706834e5325bbe0a5e683eedf1',
  },
  '3.4.3': {
    api: '6443332781f26a7199009d9517cd1eb013fbf54ca1c9759a2a9e487542b1d52a',
    runtime: 'bd20267b0555766ae84697dd888f074ca326d8e2ec3c0008928a6ac2966c67de',
  },
};

/** Returns the artifacts of the latest Hadoop version that runs on Java `javaMajor`. */
export function getHadoopArtifacts(javaMajor: number): MavenArtifact[] {
  const version = supportsJavaVersion('3.5.0', javaMajor) ? '3.5.0' : '3.4.3';
  const clientArtifacts = Object.entries(CLIENT_JAR_SHA256[version]).map(([name, sha256]): MavenArtifact => [
    `org.apache.hadoop:hadoop-client-${name}:${version}`,
    sha256,
  ]);
  return [...clientArtifacts, ...SUPPORT_ARTIFACTS];
}

function locateArtifact([coordinates, sha256]: MavenArtifact): { file: string; url: string } {
  const [group, name, version, ...classifier] = coordinates.split(':');
  const jarName = `${[name, version, ...classifier].join('-')}.jar`;
  return {
    file: path.join(getCachePath('jars'), sha256 ? '' : group, jarName),
    url: `${process.env.MAVEN_MIRROR_URL ?? MAVEN_CENTRAL_URL}/${group.replaceAll('.', '/')}/${name}/${version}/${jarName}`,
  };
}

/** Returns the paths of the cached jars, or undefined if any of `artifacts` has not been downloaded. */
export function getCachedJars(artifacts: MavenArtifact[]): string[] | undefined {
  const files = artifacts.map((artifact) => locateArtifact(artifact).file);
  return files.every((file) => fs.existsSync(file)) ? files : undefined;
}

async function downloadArtifact(artifact: MavenArtifact): Promise<string> {
  const { file, url } = locateArtifact(artifact);
  if (fs.existsSync(file)) return file;
  try {
    const response = await sendHttpGet(new URL(url), { idleTimeoutMs: IDLE_TIMEOUT_MS });
    const bytes = getSuccessBody(response);
    if (!bytes)
      throw new InputError(response.problem ?? `HTTP ${response.status}`, { remedy: response.remedy });
    if (artifact[1] && createHash('sha256').update(bytes).digest('hex') !== artifact[1])
      throw new Error('wrong SHA-256');
    writeFileAtomically(file, bytes);
    return file;
  } catch (error) {
    throw new InputError(t('{0} could not be downloaded: {1}', artifact[0], (error as Error).message), {
      remedy:
        toFailure(error).remedy ??
        t('Set MAVEN_MIRROR_URL to a reachable mirror, or specify the class path explicitly.'),
    });
  }
}

export function fetchJars(artifacts: MavenArtifact[]): Promise<string[]> {
  return pLimit(MAX_CONCURRENT_DOWNLOADS).map(artifacts, downloadArtifact);
}
