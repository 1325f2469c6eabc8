import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import {
  type MavenArtifact,
  fetchJars,
  getCachedJars,
} from '../../../src/runtimes/jvm/classpath/maven-central';
import { createTempDirectory } from '../../support/tools';
import { type WebHdfsFaultHandler, startMockWebHdfs, stopServers } from '../../support/webhdfs';

const JAR_CONTENT = 'the bytes of a jar';
const ARTIFACTS: MavenArtifact[] = [
  ['org.example:tool:1', createHash('sha256').update(JAR_CONTENT).digest('hex')],
];

describe('fetchJars', () => {
  let originalEnv: NodeJS.ProcessEnv;
  beforeEach(() => {
    const { MAVEN_MIRROR_URL, INPUTFORMAT_CACHE } = process.env;
    originalEnv = { MAVEN_MIRROR_URL, INPUTFORMAT_CACHE };
  });
  afterEach(() => {
    stopServers();
    for (const [name, value] of Object.entries(originalEnv)) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  });

  async function downloadJars(handleMirrorRequest: WebHdfsFaultHandler) {
    const { host } = await startMockWebHdfs(handleMirrorRequest);
    Object.assign(process.env, {
      MAVEN_MIRROR_URL: `http://${host}`,
      INPUTFORMAT_CACHE: createTempDirectory(),
    });
    return fetchJars(ARTIFACTS);
  }

  it('follows redirects, also to another host', async () => {
    const storage = await startMockWebHdfs((_, response) => response.end(JAR_CONTENT));
    const [file] = await downloadJars((url, response) => {
      const location = url.pathname === '/moved' ? `http://${storage.host}/jar` : '/moved';
      return response.writeHead(302, { location }).end();
    });
    assert.equal(fs.readFileSync(file, 'utf8'), JAR_CONTENT);
  });

  const faults: Record<string, WebHdfsFaultHandler> = {
    'wrong SHA-256': (_, response) => response.end('other bytes'),
    'HTTP 404': (_, response) => response.writeHead(404).end(JAR_CONTENT),
    'the redirect cannot be followed safely': (url, response) =>
      response.writeHead(302, { location: url.href }).end(),
  };
  for (const [problem, fault] of Object.entries(faults)) {
    it(`caches no jar if the download fails with: ${problem}`, async () => {
      await assert.rejects(downloadJars(fault), {
        message: `org.example:tool:1 could not be downloaded: ${problem}`,
      });
      assert.equal(getCachedJars(ARTIFACTS), undefined);
    });
  }
});
