import assert from 'node:assert/strict';
import { createDetachedConfiguration } from '../../../src/engine/conf/configuration';
import { createEndpoint, hasClusterScheme, needsHadoop } from '../../../src/storage/registry';

describe('The scheme registry', () => {
  it('identifies the paths that need Hadoop, and the paths that have a cluster scheme', () => {
    const paths = [
      '/a',
      'C:/a',
      'WebHDFS://a/b',
      'swebhdfs://a/b',
      'hdfs:///a',
      'o3fs://a/b',
      'vscode-vfs://a/b',
    ];
    assert.deepEqual(paths.filter(needsHadoop), paths.slice(4));
    assert.deepEqual(paths.filter(hasClusterScheme), paths.slice(2, 6));
  });

  it('maps each scheme to its protocol and its default port', () => {
    assert.deepEqual(
      ['webhdfs://a/b', 'SWEBHDFS://a'].flatMap(
        (path) => createEndpoint(path, createDetachedConfiguration({}), {}).nameNodes,
      ),
      ['http://a:9870/', 'https://a:9871/'],
    );
  });

  it('rejects a scheme that only Hadoop can read', () => {
    assert.throws(
      () => createEndpoint('hdfs://a/b', createDetachedConfiguration({}), {}),
      /hdfs:\/\/ paths require Hadoop on the JVM/,
    );
  });
});
