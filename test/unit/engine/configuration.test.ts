import assert from 'node:assert/strict';
import path from 'node:path';
import { createDetachedConfiguration } from '../../../src/engine/conf/configuration';
import { compileJavaRegex } from '../../../src/engine/conf/java-regex';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { readConfFiles } from '../../../src/storage/local/conf-files';
import { createTempDirectory } from '../../support/tools';

describe('Configuration', () => {
  it('parses numbers as Hadoop does', () => {
    const parseLong = (value: string) => createDetachedConfiguration({ n: value }).getLong('n', 0);
    assert.deepEqual([' 010\n', '+7', '0x10', '0X1f', '-0x10'].map(parseLong), [10, 7, 16, 31, -16]);
    for (const invalidValue of ['', '1e3', '1.0', '9223372036854775808', '1_000'])
      assert.throws(() => parseLong(invalidValue), /cannot parse/);
    assert.throws(
      () => parseLong('64m'),
      (error: { details: object }) => JSON.stringify(error.details).includes('67108864'),
    );
    assert.throws(() => createDetachedConfiguration({ n: '2147483648' }).getInt('n', 0), /32-bit/);
    assert.equal(createDetachedConfiguration({ n: '2G' }).getLongBytes('n', 0), 2 ** 31);
  });

  it('uses the later value when both a key and its deprecated alias are set', () => {
    assert.equal(
      createDetachedConfiguration({ [SPLIT_MAXSIZE]: '1', 'mapred.max.split.size': '2' }).get(SPLIT_MAXSIZE),
      '2',
    );
  });

  it('expands variables up to the first undefined variable', () => {
    process.env.PREVIEW_TEST_EMPTY = '';
    const expandValue = (value: string) =>
      createDetachedConfiguration({ a: '1', b1: 'nested', self: 'x${self}', key: value }).get('key');
    const values = [
      '${a}${no}${a}',
      '${b${a}}',
      '${self}',
      '${env.PREVIEW_TEST_EMPTY:-d}',
      '${env.PREVIEW_TEST_EMPTY-d}',
      '${env.PREVIEW_TEST_UNSET-d}',
    ];
    assert.deepEqual(values.map(expandValue), ['1${no}${a}', 'nested', '${self}', 'd', '', 'd']);
    assert.throws(() => expandValue('${a}'.repeat(20)), /limit of 20 variable substitutions/);
  });

  it('matches a Java regex against the entire string, and rejects Java-only syntax', () => {
    const matchesJavaRegex = (pattern: string, text: string) => compileJavaRegex('key', pattern).test(text);
    assert.deepEqual(
      [
        matchesJavaRegex('a|ab', 'ab'),
        matchesJavaRegex('a', 'ab'),
        matchesJavaRegex('[\\w.-]+\\@x', 'a-b.c@x'),
        matchesJavaRegex('\\s', '\u00a0'),
        matchesJavaRegex('(?s).', '\n'),
      ],
      [true, false, true, false, true],
    );
    assert.throws(() => matchesJavaRegex('a++', 'a'), /only Java supports/);
  });
});

describe('readConfFiles', () => {
  const createPropertyXml = (name: string, value: string, extraXml = '') =>
    `<property><name>${name}</name><value>${value}</value>${extraXml}</property>`;
  const createConfigurationXml = (body: string) =>
    `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">${body}</configuration>`;
  const loadConfFiles = (files: Record<string, string | Uint8Array>, ...names: string[]) => {
    const directory = createTempDirectory(files);
    return readConfFiles(names.map((name) => path.join(directory, name)));
  };

  it('trims names but not values, ignores an empty value, and honours final across files', () => {
    const site = createConfigurationXml(
      createPropertyXml(' a ', ' 1 ', '<final>true</final>') +
        createPropertyXml('mapred.max.split.size', '5') +
        '<property name="c" value="3"/>',
    );
    const job = createConfigurationXml(
      createPropertyXml('a', '2') +
        createPropertyXml('c', '') +
        createPropertyXml('d', '<![CDATA[<&>]]>&#10;'),
    );
    assert.deepEqual(loadConfFiles({ site, job }, 'site', 'job'), {
      a: ' 1 ',
      [SPLIT_MAXSIZE]: '5',
      c: '3',
      d: '<&>\n',
    });
  });

  it('resolves xi:include, uses xi:fallback only for a missing file, and rejects an include cycle', () => {
    const createIncludeWithFallback = (href: string, name: string) =>
      `<xi:include href="${href}"><xi:fallback>${createPropertyXml(name, 'fallback')}</xi:fallback></xi:include>`;
    assert.deepEqual(
      loadConfFiles(
        {
          main: createConfigurationXml(
            createIncludeWithFallback('sub/other', 'x') + createIncludeWithFallback('absent', 'y'),
          ),
          'sub/other': createConfigurationXml(createPropertyXml('z', '1')),
        },
        'main',
      ),
      { z: '1', y: 'fallback' },
    );
    assert.throws(
      () => loadConfFiles({ main: createConfigurationXml('<xi:include href="main"/>') }, 'main'),
      /includes are circular/,
    );
    assert.throws(
      () => loadConfFiles({ main: createConfigurationXml('<xi:include href="absent"/>') }, 'main'),
      /not an existing local file/,
    );
  });

  it('reads a BOM, CRLF, UTF-16 and a declared encoding', () => {
    const text = createConfigurationXml(`\r\n${createPropertyXml('a', 'é')}\r\n`);
    const files = {
      bom: `\ufeff${text}`,
      utf16: Buffer.from(`\ufeff${text}`, 'utf16le'),
      latin1: Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${text}`, 'latin1'),
    };
    for (const name of Object.keys(files)) assert.deepEqual(loadConfFiles(files, name), { a: 'é' }, name);
  });

  it('decodes the windows-1252 bytes that differ from Latin-1', () => {
    const xml = `<?xml version="1.0" encoding="windows-1252"?>${createConfigurationXml(createPropertyXml('a', '\xff\x80\x92'))}`;
    assert.deepEqual(loadConfFiles({ main: Buffer.from(xml, 'latin1') }, 'main'), { a: 'ÿ€’' });
  });

  it('does not resolve external entities', () => {
    const secretPath = path.join(createTempDirectory({ secret: 'hunter2' }), 'secret');
    const main = `<!DOCTYPE configuration [<!ENTITY leak SYSTEM "file://${secretPath}">]>${createConfigurationXml(createPropertyXml('a', '&leak;'))}`;
    assert.throws(() => loadConfFiles({ main }, 'main'), /undefined entity/);
  });
});
