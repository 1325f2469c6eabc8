// Fake secrets, and an assertion that none of them occurs in the product's output or stored state.
import assert from 'node:assert/strict';

export const ACCESS_KEY = 'CANARYACCESSKEY00001';
export const SECRET = 'canary/Secret+of-no-account/0000000000002';
export const TOKEN = 'canary+Session/token=3';
export const SECRET_CONF = {
  'fs.s3a.access.key': ACCESS_KEY,
  'fs.s3a.secret.key': SECRET,
  'fs.s3a.session.token': '${mine}',
  mine: TOKEN,
};

/** Returns the three base64 encodings of `text`, one for each start offset modulo 3. */
const getBase64Variants = (text: string) =>
  ['', 'x', 'xx'].map((prefix) =>
    Buffer.from(prefix + text)
      .toString('base64')
      .slice(4, -4),
  );

export function assertNoSecrets(text: string) {
  for (const secret of [ACCESS_KEY, SECRET, TOKEN])
    for (const variant of [
      secret.slice(0, 12),
      secret.slice(-12),
      encodeURIComponent(secret),
      ...getBase64Variants(secret),
    ]) {
      const index = text.indexOf(variant);
      assert.equal(index, -1, `A secret leaked in: ${text.slice(Math.max(0, index - 100), index + 100)}`);
    }
}

export const formatConfXml = (conf: Record<string, string>) =>
  `<configuration>${Object.entries(conf)
    .map(([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`)
    .join('\n')}</configuration>`;
